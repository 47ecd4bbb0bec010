// Gateway API's HTTPRoute and GRPCRoute, which differ only in what a rule without matches means.

import { KINDS, type Kind } from "../../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import { rule as rbacRule } from "../../../core/kubernetes/rbac.ts";
import { type Backends, isForeign, type Routed, type Split } from "../../../core/model/router.ts";
import type { RouterDriver } from "../driver.ts";
import { about } from "../driver.ts";
import {
  foreignRouteProblem,
  isAdded,
  type Mirror,
  matchProblem,
  type RuleList,
  type SplitRule,
  setRules,
  userRules,
} from "../rules.ts";
import { largestShare, weightProblem } from "../weights.ts";
import { mirrorProblem } from "./features.ts";
import { limitProblem } from "./limits.ts";
import { precedence } from "./precedence.ts";
import type { BackendRef, Filter, GatewayRoute, Match, Rule } from "./route.ts";
import { parentProblem } from "./status.ts";

type Rules = RuleList<Rule, Match, BackendRef>;

export const httpRoute = gatewayRouter(KINDS.HTTPRoute, { path: { type: "PathPrefix", value: "/" } });
export const grpcRoute = gatewayRouter(KINDS.GRPCRoute, {});

function gatewayRouter(kind: Kind, matchAll: Match): RouterDriver {
  function set({ route, memo }: Routed, backends: Backends, split: Split | undefined): Routed {
    const { spec } = route as GatewayRoute;
    if (!spec.rules) return { route, memo: {} };
    const next = setRules(ruleListOf(route, backends, matchAll), memo, split);
    return { route: { ...route, spec: { ...spec, rules: next.rules } } as GatewayRoute, memo: next.memo };
  }

  return {
    kind,
    rights: [rbacRule("gateway.networking.k8s.io", kind.plural, "get list watch update")],
    // To learn whether a Gateway, which is usually in a namespace of its own, can mirror.
    clusterRights: [rbacRule("gateway.networking.k8s.io", "gateways gatewayclasses", "get")],
    splitFields: { spec: ["rules"] },
    set,
    async checkStep(kube, route, { setMirrorRoute }) {
      const message = setMirrorRoute?.percent ? await mirrorProblem(kube, route, setMirrorRoute.percent) : undefined;
      return message === undefined ? undefined : { path: ["setMirrorRoute"], message };
    },
    check(route, backends, split) {
      const list = ruleListOf(route, backends, matchAll);
      const problem =
        weightProblem(userRules(list), list, split.weight) ??
        matchProblem(list, split) ??
        foreignRouteProblem(list, split) ??
        limitProblem(rulesOf(set({ route, memo: {} }, backends, split).route));
      return about(route, problem);
    },
    share(route, backends) {
      const list = ruleListOf(route, backends, matchAll);
      return largestShare(userRules(list), list);
    },
    verify: async (route, backends) => about(route, parentProblem(route as GatewayRoute, backends)),
  };
}

function rulesOf(route: KubeObject): readonly Rule[] {
  return (route as GatewayRoute).spec.rules ?? [];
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
    pointedAt: (backend, name) => ({ ...backend, name }),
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
    // Older CRDs drop a rule's name, so only a named source shows that one would be stored.
    copyOf: (rule, name, matches) => ({ ...rule, ...(rule.name !== undefined && { name }), matches }),
    withMirror: (rule, mirror) => withMirror(rule, mirror, list),
    withoutAnyMirror: (rule) => replaceFilters(rule, ({ requestMirror }) => requestMirror !== undefined, []),
    arrange: (rules) => arrange(rules, list),
  };
  return list;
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
