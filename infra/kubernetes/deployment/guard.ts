import { FIELD_MANAGER, HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { type Manifest, manifest } from "../manifest.ts";
import { EDITED, WRITER } from "./hold-edits.ts";

const GUARD_NAME = "baton-keep-paused";

/**
 * Refuses to unpause a target while a Release holds it: under a pinned Service that would be a total outage.
 * Baton's own unpausing changes the hold label in the same write. Also refuses an edit in the middle of a hand-over.
 */
export function guard(): Manifest[] {
  const hold = (object: string): string => `${object}.metadata.?labels[?'${HOLD_LABEL}'].orValue('paused')`;
  const paused = (object: string): string => `${object}.spec.?paused.orValue(false)`;
  const holds = ["paused", "adopting"];
  const selector = { matchExpressions: [{ key: HOLD_LABEL, operator: "In", values: holds }] };
  const held = (object: string): string => `${hold(object)} in ${JSON.stringify(holds)}`;
  return [
    manifest(
      "ValidatingAdmissionPolicy",
      { name: GUARD_NAME },
      {
        spec: {
          failurePolicy: "Fail",
          matchConstraints: {
            objectSelector: selector,
            resourceRules: [
              { apiGroups: ["apps"], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["deployments"] },
            ],
          },
          validations: [
            {
              expression: `!(${paused("oldObject")} && !${paused("object")} && ${held("oldObject")} && ${held("object")})`,
              messageExpression: `'A Baton Release holds this Deployment paused. End it first with: baton abort deploy/' + object.metadata.name + ' (or baton promote --full)'`,
              reason: "Forbidden",
            },
            {
              expression: `!(${hold("oldObject")} == 'adopting' && ${EDITED} && ${WRITER} != '${FIELD_MANAGER}')`,
              messageExpression: `'A Baton Release is handing its canary to this Deployment, and an edit now would freeze two versions. Make it again after: baton wait deploy/' + object.metadata.name`,
              reason: "Forbidden",
            },
          ],
        },
      },
    ),
    manifest(
      "ValidatingAdmissionPolicyBinding",
      { name: GUARD_NAME },
      { spec: { policyName: GUARD_NAME, validationActions: ["Deny"] } },
    ),
  ];
}
