import type { PolicySpec } from "../../../shared/contract/policy.ts";
import type { Conversion, CutOverStep } from "../conversion.ts";
import { applyOutput, COMMIT, routeToService, SETTLE } from "../cut-over.ts";

const UNMANAGE = JSON.stringify([{ op: "replace", path: "/spec/strategy", value: { canary: {} } }]);
const NEVER_SCALE_DOWN = JSON.stringify({ spec: { workloadRef: { scaleDown: "never" } } });
const UNPIN = JSON.stringify({ spec: { selector: { "rollouts-pod-template-hash": null } } });

/** The Deployment's pods serve beside the Rollout's before any of those go. */
export function argoCutOver(conversion: Conversion, spec: PolicySpec, spareServices: readonly string[]): CutOverStep[] {
  const { kubectl, manifest, root } = conversion;
  const rollout = `rollouts.argoproj.io ${manifest.name}`;
  const deployment = `deployment/${spec.target.name}`;
  const services = [spec.service, spec.strategy?.blueGreen?.previewService].filter(Boolean).join(" ");
  const restore = "apply the Rollout again";
  const referenced = root.at("spec", "workloadRef").present;
  const keepPods = {
    action: `Stop Argo from scaling ${deployment} to 0: ${kubectl} patch ${rollout} --type=merge -p '${NEVER_SCALE_DOWN}'`,
    undo: restore,
  };
  // The manifest of a Deployment that a Rollout refers to usually says 0.
  const keepReplicas = {
    action: `In the manifest of ${deployment}, set replicas to its live size, so that the next sync keeps its pods.`,
    undo: "set it back",
  };
  // `rollout status` also succeeds for a Deployment with no pods.
  const hasPods = `${kubectl} wait ${deployment} --for=jsonpath='{.status.availableReplicas}'`;
  const unpin = {
    action: `Have Argo let go of the Services: ${kubectl} patch ${rollout} --type=json -p '${UNMANAGE}'${services && ` && ${kubectl} patch service ${services} -p '${UNPIN}'`}`,
    undo: restore,
  };
  const rule = root.at("spec", "strategy", "canary", "trafficRouting", "istio", "destinationRule", "name").value;
  const dropSubset = {
    action: `Save DestinationRule ${rule}. Take rollouts-pod-template-hash out of its stable subset, and its canary subset out of the routes and the rule.`,
    undo: "apply what you saved",
  };
  const dropSpareServices = {
    action: `Save and delete the Services that only Argo needs: ${kubectl} delete service ${spareServices.join(" ")}`,
    undo: "apply the saved Service",
  };
  return [
    SETTLE,
    applyOutput(conversion, spec),
    ...(referenced ? [keepPods] : []),
    {
      action: `Scale ${deployment} to the Rollout's live size, and wait: ${kubectl} rollout status ${deployment}`,
      undo: `${kubectl} ${referenced ? "scale --replicas=0" : "delete"} ${deployment}`,
    },
    ...(referenced ? [keepReplicas] : []),
    { action: `Point any autoscaler of the Rollout at ${deployment}.`, undo: "point it back" },
    ...(services || rule ? [unpin] : []),
    ...(rule ? [dropSubset] : []),
    ...routeToService(spec, spec.service),
    ...(spareServices.length > 0 ? [dropSpareServices] : []),
    {
      action: `Once the new pods serve well: ${hasPods} && ${kubectl} delete ${rollout}`,
      undo: `${restore}, and wait for its pods`,
    },
    COMMIT,
  ];
}
