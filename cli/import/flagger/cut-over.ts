import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { PolicySpec } from "../../../shared/contract/policy.ts";
import { targetKind } from "../../../shared/core/model/release.ts";
import { routeRefs } from "../../../shared/core/model/settings.ts";
import type { Conversion, CutOverStep } from "../conversion.ts";
import { applyOutput, COMMIT, routeToService, SETTLE } from "../cut-over.ts";
import type { Names } from "./query.ts";

/** Flagger sets these on what it makes, and Flux then leaves those objects alone. */
const FLUX_EXEMPTIONS = ["kustomize.toolkit.fluxcd.io/reconcile", "helm.toolkit.fluxcd.io/driftDetection"];

/** Flagger stops a DaemonSet with this node selector, which no node has. */
const SCALE_TO_ZERO = "flagger.app/scale-to-zero";

/**
 * Flagger serves from a copy, `-primary`, and owns the Services and the route: they must outlive the Canary. `spec` names
 * Flagger's route, also where the policy has no router.
 */
export function flaggerCutOver(conversion: Conversion, spec: PolicySpec, names: Names): CutOverStep[] {
  const { kubectl } = conversion;
  const { canary, target, service, isService, isDaemonSet } = names;
  const workload = `${targetKind(spec).toLowerCase()}/${target}`;
  const copies = `${service}-primary${spec.strategy?.blueGreen ? "" : ` ${service}-canary`}`;
  const moveToTarget = [
    ...(isDaemonSet ? startDaemonSet : startDeployment)(kubectl, target),
    {
      action: `Change the selector of Service ${service} from ${target}-primary to the labels of ${workload}.`,
      undo: "change it back",
    },
  ];
  const dropPrimary = {
    action: `Once the new pods serve well, save and delete ${workload}-primary with its ${isDaemonSet ? "" : "autoscaler, "}ConfigMaps and Secrets.`,
    undo: "apply what you saved, and wait for its pods",
  };
  const ingress = spec.router?.nginxIngress?.name;
  const dropCanaryIngress = {
    action: `Delete Flagger's canary Ingress: ${kubectl} delete ingress ${ingress}-canary`,
    undo: "Flagger makes it again",
  };
  const kept = [
    ...[service, spec.strategy?.blueGreen?.previewService].flatMap((name) => (name ? `service/${name}` : [])),
    ...routeRefs(spec, "").map(({ router, name }) => `${ROUTERS[router].kind.kind.toLowerCase()}/${name}`),
  ];
  return [
    SETTLE,
    {
      action: `With revertOnDeletion off, delete the Canary and keep what it made: ${kubectl} delete canaries.flagger.app ${canary} --cascade=orphan`,
      undo: "apply the Canary again",
    },
    ...(isService ? [] : moveToTarget),
    ...(ingress ? [dropCanaryIngress] : routeToService(spec, service)),
    {
      action: `Save and delete Flagger's copies: ${kubectl} delete service ${copies}`,
      undo: "apply the saved Services",
    },
    ...(isService ? [] : [dropPrimary]),
    {
      action: `Let Flux manage what stays again: ${kubectl} annotate ${kept.join(" ")} ${FLUX_EXEMPTIONS.map((key) => `${key}-`).join(" ")}`,
      undo: "Flagger sets them again",
    },
    applyOutput(conversion, spec),
    { ...COMMIT, action: `${COMMIT.action} The Services and the route that remain are now yours: add them too.` },
  ];
}

function startDeployment(kubectl: string, target: string): CutOverStep[] {
  return [
    {
      action: `Give deployment/${target} the images and size of ${target}-primary (after a failed canary it holds the rejected version), let its autoscaler run, and wait: ${kubectl} rollout status deployment/${target}`,
      undo: `${kubectl} scale --replicas=0 deployment/${target}`,
    },
  ];
}

/** The version comes first: without the selector, whatever the template holds starts on every node at once. */
function startDaemonSet(kubectl: string, target: string): CutOverStep[] {
  const selecting = (value: string | null): string => {
    const patch = { spec: { template: { spec: { nodeSelector: { [SCALE_TO_ZERO]: value } } } } };
    return `${kubectl} patch daemonset/${target} --type=merge -p '${JSON.stringify(patch)}'`;
  };
  return [
    {
      action: `While daemonset/${target} still has no pods, give it the images and settings of ${target}-primary (after a failed canary it holds the rejected version). Keep its node selector ${SCALE_TO_ZERO}.`,
    },
    {
      action: `Start its pods beside the primary's, as Flagger did in each release, and wait: ${selecting(null)} && ${kubectl} rollout status daemonset/${target}`,
      undo: selecting("true"),
    },
  ];
}
