// An Ingress of the AWS Load Balancer Controller, splitting by the weights of its forward actions.

import { tryParseJson } from "../../../contract/json.ts";
import type { Variables } from "../../../core/analysis/variables.ts";
import { KINDS } from "../../../core/kubernetes/kinds.ts";
import { type KubeObject, type Service, withMetadata } from "../../../core/kubernetes/objects.ts";
import { rule } from "../../../core/kubernetes/rbac.ts";
import { same } from "../../../core/kubernetes/values.ts";
import type { Backends, Memo, Routed, Split } from "../../../core/model/router.ts";
import { about, type RouterDriver } from "../driver.ts";
import type { Ingress } from "../ingress.ts";
import { balancerProblem, HAND_OVER_PROBLEM, healthProblem } from "../load-balancer.ts";
import {
  BINDING_RIGHTS,
  instanceTargetProblem,
  readBalancerNeighbours,
  readinessGateWarning,
  splitServices,
} from "../target-groups.ts";
import {
  type BackendFormat,
  backendsFor,
  divide,
  largestShare,
  type Pool,
  rejoin,
  sharedPoolProblem,
  weightProblem,
} from "../weights.ts";
import {
  ACTION_PREFIX,
  annotationsInUse,
  type Forward,
  type ForwardAction,
  forwardsInUse,
  forwardsOf,
  isSticky,
  parseAction,
  parseForward,
  pathsOf,
  type TargetGroup,
  USE_ANNOTATION,
  withGroupStickiness,
  withTargetGroups,
} from "./actions.ts";
import { loginProblem } from "./auth.ts";
import { directBackendProblem } from "./edit.ts";
import { type AlbArns, albArns, balanced } from "./status.ts";

const MAX_TARGET_GROUPS = 5;

const MAX_STICKY_SECONDS = 604_800;
const TARGET_TYPE = "alb.ingress.kubernetes.io/target-type";
const GROUP_ATTRIBUTES = "alb.ingress.kubernetes.io/target-group-attributes";

export const albIngress: RouterDriver = {
  name: "albIngress",
  kind: KINDS.Ingress,
  rights: [rule("networking.k8s.io", "ingresses", "get list watch update"), BINDING_RIGHTS],
  variables: { common: ["loadBalancer"], perSide: ["targetGroup"] },
  readVariables: async (route, backends, aws) => dimensionsOf(await albArns(route, backends, aws)),
  metricSources: () => ["alb"],
  splitFields: { annotations: [ACTION_PREFIX] },
  recognizes: ({ metadata, spec }: Ingress) =>
    spec?.ingressClassName === "alb" ||
    Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith("alb.ingress.")),
  readNeighbours: (kube, _route, namespace) => readBalancerNeighbours(kube, namespace),
  set,
  check(route, backends, split, neighbours = []) {
    const problem =
      stepProblem(split) ??
      directBackendProblem(route, backends) ??
      annotationProblem(route) ??
      weightProblem(poolsOf(route), formatOf(backends), split.weight) ??
      limitProblem(set({ route, memo: {} }, backends, split).route, backends) ??
      (split.sticky && sharedPoolProblem(poolsOf(route), formatOf(backends))) ??
      splitServices(neighbours, backends)
        .map((service) => serviceProblem(route, backends, service, neighbours))
        .find(Boolean);
    return about(route, problem);
  },
  warning: (_route, neighbours) => readinessGateWarning(neighbours),
  share: (route, backends) => largestShare(poolsOf(route), formatOf(backends)),
  reaches: (route, backends) =>
    route.metadata.namespace === backends.namespace &&
    (pathsOf(route).some(({ name, port }) => name === backends.stable && port !== USE_ANNOTATION) ||
      albIngress.share(route, backends) !== undefined),
  handOverProblem: () => HAND_OVER_PROBLEM,
  isVerifiedOutside: () => true,
  verify: async (route, backends, aws) => about(route, await balancerProblem(balanced(route), backends, aws)),
  checkHealth: async (route, _backends, services, aws) =>
    about(route, await healthProblem(balanced(route), services, aws)),
};

function set({ route, memo }: Routed, backends: Backends, split: Split | undefined): Routed {
  const annotations = { ...route.metadata.annotations };
  let kept: Memo = {};
  for (const forward of forwardsOf(route)) {
    const next = setForward(forward, memo, formatOf(backends), forward.inUse ? split : undefined);
    annotations[forward.annotation] = next.text;
    kept = { ...kept, ...next.memo };
  }
  return { route: route.metadata.annotations ? withMetadata(route, { annotations }) : route, memo: kept };
}

function setForward(
  { annotation, text, action: written }: Forward,
  memo: Memo,
  format: BackendFormat<TargetGroup>,
  split: Split | undefined,
): { text: string; memo?: Memo } {
  const name = annotation.slice(ACTION_PREFIX.length);
  const [weightKey, textKey, stickyKey] = [`weight/${name}`, `text/${name}`, `sticky/${name}`];
  const groups = written.forwardConfig.targetGroups;
  const isSplit = backendsFor(format.canary, groups, format).length > 0;
  const saved = isSplit ? memo[stickyKey] : undefined;
  const action = saved === undefined ? written : withGroupStickiness(written, tryParseJson(String(saved)) ?? undefined);
  const joined = rejoin(groups, format, memo[weightKey]);
  const original = isSplit ? memo[textKey] : text;
  // A sticky action keeps its clients on their group even at weight 0, so the group has to go.
  const divided =
    split && !(split.withdrawn && split.weight === 0 && isSticky(action)) && divide(joined, format, split.weight);
  if (!divided || divided.backends.length === joined.length) {
    return { text: spell(withTargetGroups(action, joined), [original, text]) };
  }
  const config = split.sticky &&
    !isSticky(action) &&
    !sharedPoolProblem([{ place: annotation, backends: joined }], format) && {
      enabled: true,
      durationSeconds: split.sticky.maxAgeSeconds,
    };
  return {
    text: spell(withTargetGroups(config ? withGroupStickiness(action, config) : action, divided.backends), [text]),
    memo: {
      ...(original !== undefined && { [textKey]: original }),
      ...(divided.overwritten !== undefined && { [weightKey]: divided.overwritten }),
      ...(config && { [stickyKey]: JSON.stringify(action.forwardConfig.targetGroupStickinessConfig ?? null) }),
    },
  };
}

/** The first known text that means this action, since GitOps tools compare annotations as text. */
function spell(action: ForwardAction, known: readonly unknown[]): string {
  const texts = known.filter((text) => typeof text === "string");
  return texts.find((text) => same(parseForward(text), action)) ?? JSON.stringify(action);
}

function formatOf(backends: Backends): BackendFormat<TargetGroup> {
  return {
    ...backends,
    serviceOf: ({ serviceName }) => serviceName,
    portOf: ({ servicePort }) => String(servicePort),
    pointedAt: (group, serviceName) => ({ ...group, serviceName }),
    weightOf: ({ weight = 1 }) => weight,
    // A pod gets its readiness gate only if its target group is there first.
    listsIdleCanary: true,
  };
}

function poolsOf(ingress: Ingress): Pool<TargetGroup>[] {
  return forwardsInUse(ingress).map(({ annotation, action }) => ({
    place: annotation,
    backends: action.forwardConfig.targetGroups,
  }));
}

/** Why a second target group would break what the controller makes of this Service's annotations and the Ingress's. */
function serviceProblem(
  ingress: Ingress,
  backends: Backends,
  service: Service,
  neighbours: readonly KubeObject[],
): string | undefined {
  const settings = { ...ingress.metadata.annotations, ...service.metadata.annotations };
  const hasStickyGroup = /(^|,)\s*stickiness\.enabled\s*=\s*true/.test(settings[GROUP_ATTRIBUTES] ?? "");
  for (const { annotation, action } of forwardsInUse(ingress)) {
    const groups = rejoin(action.forwardConfig.targetGroups, formatOf({ ...backends, replaces: undefined }));
    if (!groups.some(({ serviceName }) => serviceName === service.metadata.name)) continue;
    const problem =
      instanceTargetProblem(neighbours, service, settings[TARGET_TYPE], `set ${TARGET_TYPE}: ip`) ??
      (groups.length === 1 ? loginProblem(ingress, annotation, service) : undefined);
    if (problem) return problem;
    if (hasStickyGroup && !isSticky(action)) {
      return `the target group of ${service.metadata.name} is sticky, and may share an action only if that is too; add "targetGroupStickinessConfig":{"enabled":true,"durationSeconds":86400} to the forwardConfig of ${annotation}`;
    }
  }
  return undefined;
}

function stepProblem({ matches, mirror, sticky }: Split): string | undefined {
  if (mirror > 0) return "an Application Load Balancer cannot mirror requests; remove the setMirrorRoute step";
  if (matches.length > 0) return "the albIngress router splits by weight only; remove the setHeaderRoute step";
  const tooLong = sticky && sticky.maxAgeSeconds > MAX_STICKY_SECONDS;
  return tooLong ? "an Application Load Balancer keeps a client for 7d at most; lower maxAge" : undefined;
}

function annotationProblem(ingress: Ingress): string | undefined {
  const broken = annotationsInUse(ingress).find((annotation) => {
    const text = ingress.metadata.annotations?.[annotation];
    return text === undefined || parseAction(text) === undefined;
  });
  return broken && `a backend uses the annotation ${broken}, which is missing or is not JSON; correct it`;
}

function limitProblem(ingress: Ingress, { canary }: Backends): string | undefined {
  const full = poolsOf(ingress).find(
    ({ backends }) => backends.length > MAX_TARGET_GROUPS && backends.some(({ serviceName }) => serviceName === canary),
  );
  return (
    full &&
    `with the canary ${full.place} would have ${full.backends.length} target groups, and an action may have ${MAX_TARGET_GROUPS}; remove one`
  );
}

/** CloudWatch's dimensions take the end of an ARN. */
export function dimensionsOf({ loadBalancer, stable = [], canary = [] }: Partial<AlbArns> = {}): Variables {
  if (stable.length > 1)
    throw new Error("the Service has a target group for each of several ports, so its name is not one value");
  const end = (arn?: string): string | undefined => arn?.replace(/^.*:(loadbalancer\/)?/, "");
  return {
    loadBalancer: end(loadBalancer),
    "stable.targetGroup": end(stable[0]),
    "canary.targetGroup": end(canary[0]),
  };
}
