import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { type Manifest, manifest } from "../manifest.ts";

const GUARD_NAME = "baton-keep-paused";

/**
 * Refuses to unpause a target while a Release holds it: under a pinned Service that would be a total outage.
 * Baton's own unpausing changes the hold label in the same write.
 */
export function guard(): Manifest[] {
  const hold = (object: string): string => `${object}.metadata.?labels[?'${HOLD_LABEL}'].orValue('paused')`;
  const paused = (object: string): string => `${object}.spec.?paused.orValue(false)`;
  const selector = { matchLabels: { [HOLD_LABEL]: "paused" } };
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
              expression: `!(${paused("oldObject")} && !${paused("object")} && ${hold("oldObject")} == 'paused' && ${hold("object")} == 'paused')`,
              messageExpression: `'A Baton Release holds this Deployment paused. End it first with: baton abort deploy/' + object.metadata.name + ' (or baton promote --full)'`,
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
