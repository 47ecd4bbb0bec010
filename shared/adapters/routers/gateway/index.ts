// Gateway API's HTTPRoute and GRPCRoute, which differ only in what a rule without matches means.

import type { RouterName } from "../../../contract/release-spec.ts";
import { KINDS, type Kind } from "../../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import { rule as rbacRule } from "../../../core/kubernetes/rbac.ts";
import { type Backends, isForeign, type Routed, type Split } from "../../../core/model/router.ts";
import { attachmentProblem } from "../attachments.ts";
import { about, listIfReadable, ofKind, type RouterDriver } from "../driver.ts";
import { balancerProblem, HAND_OVER_PROBLEM, healthProblem } from "../load-balancer.ts";
import {
  foreignRouteProblem,
  isAdded,
  type Mirror,
  matchProblem,
  type SplitRule,
  setRules,
  stickyProblem,
  userRules,
} from "../rules.ts";
import { readinessGateWarning } from "../target-groups.ts";
import { largestShare, weightProblem } from "../weights.ts";
import { setCookieOf, withSetCookie } from "./cookies.ts";
import { featureProblem, readClasses } from "./features.ts";
import { limitProblem } from "./limits.ts";
import { isLoadBalanced, loadBalancerProblem, onEachBalancer, readConfigurations } from "./load-balancer.ts";
import { backendPatterns, countedApart, metricSources } from "./metrics.ts";
import { precedence } from "./precedence.ts";
import { readRivals, rivalProblem } from "./rivals.ts";
import type { BackendRef, Filter, GatewayRoute, Match, Rule, Rules } from "./route.ts";
import { isServedBy, rulesOf } from "./route.ts";
import { parentProblem } from "./status.ts";

export const httpRoute = gatewayRouter("httpRoute", KINDS.HTTPRoute, { path: { type: "PathPrefix", value: "/" } });
export const grpcRoute = gatewayRouter("grpcRoute", KINDS.GRPCRoute, {});

function gatewayRouter(name: RouterName, kind: Kind, matchAll: Match): RouterDriver {
  function set({ route, memo }: Routed, backends: Backends, split: Split | undefined): Routed {
    const { spec } = route as GatewayRoute;
    if (!spec.rules) return { route, memo: {} };
    const next = setRules(ruleListOf(route, backends, matchAll), memo, split);
    return { route: { ...route, spec: { ...spec, rules: next.rules } } as GatewayRoute, memo: next.memo };
  }

  return {
    name,
    kind,
    rights: [
      rbacRule("gateway.networking.k8s.io", kind.plural, "get list watch update"),
      rbacRule("gateway.networking.k8s.io", "backendtlspolicies", "list"),
      rbacRule("gateway.k8s.aws", "targetgroupconfigurations", "list"),
    ],
    // A Gateway is usually in a namespace of its own.
    clusterRights: [rbacRule("gateway.networking.k8s.io", "gateways gatewayclasses", "get")],
    splitFields: { spec: ["rules"] },
    variables: { common: [], perSide: ["traefikService", "envoyCluster"] },
    readVariables: async (route, backends) => backendPatterns(route, backends),
    metricSources,
    set,
    async readNeighbours(kube, route, namespace, splits) {
      const lists = await Promise.all([
        readClasses(kube, route, splits),
        readRivals(kube, route, namespace, splits),
        listIfReadable(kube, KINDS.BackendTLSPolicy, namespace),
        isServedBy(route, "istio.io/") ? listIfReadable(kube, KINDS.DestinationRule, namespace) : [],
        isLoadBalanced(route) ? readConfigurations(kube, namespace) : [],
      ]);
      return lists.flat();
    },
    check(route, backends, split, neighbours = []) {
      const list = ruleListOf(route, backends, matchAll);
      const cookieless =
        split.sticky && name === "grpcRoute" ? "gRPC clients keep no cookies; remove stickiness" : undefined;
      const problem =
        weightProblem(userRules(list), list, split.weight) ??
        cookieless ??
        (isLoadBalanced(route) ? loadBalancerProblem(backends, split, neighbours) : undefined) ??
        featureProblem(neighbours, split) ??
        stickyProblem(list, split) ??
        matchProblem(list, split) ??
        foreignRouteProblem(list, split) ??
        rivalProblem(route, ofKind(neighbours, kind), (each) => ruleListOf(each, backends, matchAll), split) ??
        limitProblem(rulesOf(set({ route, memo: {} }, backends, split).route)) ??
        attachmentProblem(neighbours, backends);
      return about(route, problem);
    },
    warning: (_route, neighbours) => readinessGateWarning(neighbours),
    isVerifiedOutside: isLoadBalanced,
    handOverProblem: (route) => (isLoadBalanced(route) ? HAND_OVER_PROBLEM : undefined),
    share(route, backends) {
      const list = ruleListOf(route, backends, matchAll);
      return largestShare(userRules(list), list);
    },
    async verify(route, backends, aws, kube) {
      const live = (): Promise<string | undefined> =>
        onEachBalancer(kube, route, backends, (each) => balancerProblem(each, backends, aws));
      return about(route, parentProblem(route as GatewayRoute, backends) ?? (await live()));
    },
    checkHealth: async (route, backends, services, aws, kube) =>
      about(route, await onEachBalancer(kube, route, backends, (each) => healthProblem(each, services, aws))),
  };
}

function ruleListOf(route: KubeObject, backends: Backends, matchAll: Match): Rules {
  const list: Rules = {
    ...backends,
    rules: rulesOf(route),
    path: "spec.rules",
    foreign: isForeign(route, backends),
    serviceOf: ({ group = "", kind = "Service", namespace = route.metadata.namespace, name }) =>
      group === "" && kind === "Service" && namespace === backends.namespace ? name : undefined,
    portOf: ({ port }) => port,
    pointedAt: (backend, name) => countedApart({ ...backend, name }, route, name === backends.canary),
    weightOf: ({ weight = 1 }) => weight,
    identityOf: (rule) => rule.name ?? list.matchesOf(rule),
    backendsOf: (rule) => rule.backendRefs ?? [],
    withBackends: (rule, backendRefs) => ({ ...rule, backendRefs }),
    matchesOf: ({ matches }) => (matches?.length ? matches : [matchAll]),
    headersOf: ({ headers = [] }) => headers.map(({ name }) => name),
    narrowed: (match, { name, value, isPattern }) => ({
      ...match,
      headers: [...(match.headers ?? []), { type: isPattern ? "RegularExpression" : "Exact", name, value }],
    }),
    precedence,
    cookieTestOf: ({ headers = [] }) => headers.find(({ name }) => name.toLowerCase() === "cookie")?.value,
    setCookieOf,
    withSetCookie,
    copiesOf,
    // A load balancer can check the health only of a target group that it has.
    listsIdleCanary: isLoadBalanced(route),
    withMirror: (rule, mirror) => withMirror(rule, mirror, list),
    withoutAnyMirror: (rule) => replaceFilters(rule, ({ requestMirror }) => requestMirror !== undefined, []),
    arrange: (rules) => arrange(rules, list),
  };
  return list;
}

/** A rule that replaces its path prefix may have only one match. */
function copiesOf(rule: Rule, name: string, matches: readonly Match[]): Rule[] {
  const filters = [rule, ...(rule.backendRefs ?? [])].flatMap((each) => each.filters ?? []);
  const groups = filters.some(({ urlRewrite }) => urlRewrite?.path?.type === "ReplacePrefixMatch")
    ? matches.map((match) => [match])
    : [matches];
  return groups.map((group, index) => ({
    ...rule,
    // Older CRDs drop a rule's name, so only a named source shows that one would be stored.
    ...(rule.name !== undefined && { name: index === 0 ? name : `${name}-${index + 1}` }),
    matches: group,
  }));
}

/**
 * An added rule wins by its extra header wherever it stands. It goes last, where it loses ties to the user's rules
 * and shifts none of them, and then keeps its place. In a foreign route it also makes way for a tie that is appended.
 */
function arrange(rules: readonly SplitRule<Rule>[], list: Rules): Rule[] {
  const users = rules.map(({ rule }) => rule);
  const added = rules.flatMap((each) => each.added ?? []);
  const first = list.rules.findIndex((rule) => isAdded(rule, list));
  const ours = added.flatMap(list.matchesOf);
  const ties = (match: Match): boolean => ours.some((each) => precedence(each, match) === 0);
  if (list.foreign && users.slice(first).flatMap(list.matchesOf).some(ties)) return [...users, ...added];
  const placed = list.rules.flatMap((rule) => (isAdded(rule, list) ? added : users).shift() ?? []);
  return [...placed, ...added];
}

function withMirror(rule: Rule, mirror: Mirror<BackendRef> | undefined, list: Rules): Rule {
  const isOwn = ({ requestMirror }: Filter): boolean =>
    requestMirror !== undefined && list.serviceOf(requestMirror.backendRef) === list.canary;
  return replaceFilters(rule, isOwn, mirror ? [mirrorFilter(mirror)] : []);
}

function mirrorFilter({ to: { name, namespace, port }, percent }: Mirror<BackendRef>): Filter {
  const backendRef = { group: "", kind: "Service", name, ...(namespace && { namespace }), port };
  // All requests is the default, and the only share that older CRDs can store.
  return { type: "RequestMirror", requestMirror: { backendRef, ...(percent < 100 && { percent }) } };
}

/** Puts `replacements` where the first stale filter was, or else last. */
function replaceFilters(rule: Rule, isStale: (filter: Filter) => boolean, replacements: readonly Filter[]): Rule {
  const { filters = [], ...bare } = rule;
  const at = filters.findIndex(isStale);
  if (at < 0 && replacements.length === 0) return rule;
  const next = filters.filter((filter) => !isStale(filter)).toSpliced(at < 0 ? filters.length : at, 0, ...replacements);
  return next.length > 0 ? { ...bare, filters: next } : bare;
}
