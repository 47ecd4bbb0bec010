// An Ingress of the AWS Load Balancer Controller, splitting by the weights of its forward actions.

import type { Variables } from "../../../core/analysis/variables.ts";
import { KINDS } from "../../../core/kubernetes/kinds.ts";
import { type KubeObject, withMetadata } from "../../../core/kubernetes/objects.ts";
import { rule } from "../../../core/kubernetes/rbac.ts";
import { same } from "../../../core/kubernetes/values.ts";
import type { Backends, Memo, Routed, Split } from "../../../core/model/router.ts";
import type { RouterDriver } from "../driver.ts";
import { about } from "../driver.ts";
import { type BackendFormat, backendsFor, divide, largestShare, type Pool, rejoin, weightProblem } from "../weights.ts";
import {
  ACTION_PREFIX,
  annotationsInUse,
  type Forward,
  type ForwardAction,
  forwardsOf,
  type Ingress,
  parseAction,
  parseForward,
  type TargetGroup,
  withTargetGroups,
} from "./actions.ts";
import { loginProblem } from "./auth.ts";
import { directBackendProblem } from "./edit.ts";
import { type AlbArns, albArns, balancerProblem } from "./status.ts";

const MAX_TARGET_GROUPS = 5;

export const albIngress: RouterDriver = {
  kind: KINDS.Ingress,
  rights: [rule("networking.k8s.io", "ingresses", "get list update")],
  variables: { common: ["loadBalancer"], perSide: ["targetGroup"] },
  readVariables: async (route, backends, aws) => dimensionsOf(await albArns(route, backends, aws)),
  splitFields: { annotations: [ACTION_PREFIX] },
  set,
  check(route, backends, split) {
    const problem =
      stepProblem(split) ??
      directBackendProblem(route, backends) ??
      annotationProblem(route) ??
      weightProblem(poolsOf(route), formatOf(backends), split.weight) ??
      limitProblem(set({ route, memo: {} }, backends, split).route, backends);
    return about(route, problem);
  },
  checkServices: (route, backends, services) => about(route, serviceProblem(route, backends, services)),
  share: (route, backends) => largestShare(poolsOf(route), formatOf(backends)),
  handOverProblem: "a load balancer must register each pod in stable's target group before the old ones stop",
  verifiedOutside: true,
  verify: async (route, backends, aws) => about(route, await balancerProblem(route, backends, aws)),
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
  { annotation, text, action }: Forward,
  memo: Memo,
  format: BackendFormat<TargetGroup>,
  split: Split | undefined,
): { text: string; memo?: Memo } {
  const name = annotation.slice(ACTION_PREFIX.length);
  const [weightKey, textKey] = [`weight/${name}`, `text/${name}`];
  const groups = action.forwardConfig.targetGroups;
  const joined = rejoin(groups, format, memo[weightKey]);
  const original = backendsFor(format.canary, groups, format).length > 0 ? memo[textKey] : text;
  const divided = split && divide(joined, format, split.weight);
  if (!divided || divided.backends.length === joined.length) {
    return { text: spell(withTargetGroups(action, joined), [original, text]) };
  }
  return {
    text: spell(withTargetGroups(action, divided.backends), [text]),
    memo: {
      ...(original !== undefined && { [textKey]: original }),
      ...(divided.overwritten !== undefined && { [weightKey]: divided.overwritten }),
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
  return forwardsOf(ingress)
    .filter(({ inUse }) => inUse)
    .map(({ annotation, action }) => ({ place: annotation, backends: action.forwardConfig.targetGroups }));
}

function serviceProblem(ingress: Ingress, backends: Backends, services: readonly KubeObject[]): string | undefined {
  const { stable, replaces } = backends;
  const split = services.filter(({ metadata }) => [stable, replaces].includes(metadata.name));
  for (const { place, backends: groups } of poolsOf(ingress)) {
    const [first, ...others] = rejoin(groups, formatOf({ ...backends, replaces: undefined }));
    const service = split.find(({ metadata }) => metadata.name === first?.serviceName);
    const problem = service && others.length === 0 && loginProblem(ingress, place, service);
    if (problem) return problem;
  }
  return undefined;
}

function stepProblem({ matches, mirror }: Split): string | undefined {
  if (mirror > 0) return "an Application Load Balancer cannot mirror requests; remove the setMirrorRoute step";
  if (matches.length > 0) return "the albIngress router splits by weight only; remove the setHeaderRoute step";
  return undefined;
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
