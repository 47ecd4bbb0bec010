// Istio's VirtualService, splitting by host.

import { KINDS } from "../../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import { rule as rbacRule } from "../../../core/kubernetes/rbac.ts";
import { type Backends, isForeign, type Memo, NO_SPLIT, type Routed, type Split } from "../../../core/model/router.ts";
import type { RouterDriver } from "../driver.ts";
import { about } from "../driver.ts";
import { headerTests } from "../header-test.ts";
import {
  ADDED_RULE_PREFIX,
  foreignRouteProblem,
  type Mirror,
  matchProblem,
  type RuleList,
  type SplitRule,
  servingRules,
  setRules,
  type UserRule,
  userRules,
} from "../rules.ts";
import { largestShare, weightProblem } from "../weights.ts";
import type { Destination, Match, Rule, VirtualService, WeightedDestination } from "./route.ts";
import { statusProblem } from "./status.ts";

type Rules = RuleList<Rule, Match, WeightedDestination>;
type Section = (typeof SECTIONS)[number];

const SECTIONS = ["http", "tcp", "tls"] as const;
const DEFAULT_DOMAIN = "cluster.local";
const MULTI_CLUSTER_DOMAIN = "clusterset.local";
const MIRROR_FIELDS: readonly string[] = ["mirror", "mirrors", "mirrorPercentage", "mirrorPercent", "mirror_percent"];
/** Istio documents that it ignores these among a match's headers, which would leave the match taking everything. */
const IGNORED_HEADERS: readonly string[] = ["uri", "scheme", "method", "authority"];

export const istioVirtualService: RouterDriver = {
  kind: KINDS.VirtualService,
  handOverProblem: "Istio's metrics tell the canary from stable by the names of their pods",
  rights: [rbacRule("networking.istio.io", "virtualservices", "get list watch update")],
  splitFields: { spec: SECTIONS },
  set,
  check(route, backends, split) {
    const list = ruleListOf(route, backends, "http");
    const rules = allRules(route, backends);
    const problem =
      subsetProblem(rules, route, backends) ?? weightProblem(rules, list, split.weight) ?? httpProblem(list, split);
    return about(route, problem);
  },
  share: (route, backends) => largestShare(allRules(route, backends), ruleListOf(route, backends, "http")),
  verify: async (route) => about(route, statusProblem(route as VirtualService)),
};

function set(current: Routed, backends: Backends, split: Split | undefined): Routed {
  const spec = { ...(current.route as VirtualService).spec };
  let memo: Memo = {};
  for (const section of SECTIONS) {
    if (!spec[section]) continue;
    const carried = section === "http" ? split : split && { ...NO_SPLIT, weight: split.weight };
    const next = setRules(ruleListOf(current.route, backends, section), current.memo, carried);
    spec[section] = next.rules;
    memo = { ...memo, ...next.memo };
  }
  return { route: { ...current.route, spec } as VirtualService, memo };
}

function allRules(route: KubeObject, backends: Backends): UserRule<Rule, WeightedDestination>[] {
  return SECTIONS.flatMap((section) => userRules(ruleListOf(route, backends, section)));
}

function ruleListOf(route: KubeObject, backends: Backends, section: Section): Rules {
  const list: Rules = {
    ...backends,
    rules: (route as VirtualService).spec[section] ?? [],
    path: `spec.${section}`,
    foreign: isForeign(route, backends),
    // A subset exists only for the host of its DestinationRule, so it would not survive a change of host.
    serviceOf: ({ destination }) => (destination.subset ? undefined : serviceAt(destination, route, backends)),
    portOf: ({ destination }) => destination.port?.number,
    pointedAt: (backend, service) => ({
      ...backend,
      destination: { ...backend.destination, host: backend.destination.host.replace(/^[^.]+/, service) },
    }),
    // A lone destination gets everything, whatever its weight.
    weightOf: ({ weight = 0 }, alone) => (alone ? 100 : weight),
    identityOf: (rule) => rule.name ?? list.matchesOf(rule),
    backendsOf: (rule) => rule.route ?? [],
    withBackends: (rule, destinations) => ({ ...rule, route: destinations }),
    matchesOf: ({ match }) => (match?.length ? match : [{}]),
    headersOf: ({ headers = {} }) => Object.keys(headers),
    narrowed: (match, { name, value, isPattern }) => ({
      ...match,
      headers: { ...match.headers, [name]: isPattern ? { regex: value } : { exact: value } },
    }),
    copyOf: (rule, name, match) => ({ ...rule, name, match }),
    withMirror: (rule, mirror) => withMirror(rule, mirror, list),
    withoutAnyMirror,
    arrange: (rules) => arrange(rules, list),
  };
  return list;
}

/** Istio reads a host without dots in the VirtualService's namespace, and any other as fully qualified. */
function serviceAt({ host }: Destination, route: KubeObject, backends: Backends): string | undefined {
  const [, name, namespace = route.metadata.namespace, domain] = /^([^.]+)(?:\.([^.]+)\.svc\.(.+))?$/.exec(host) ?? [];
  return namespace === backends.namespace && (!domain || isClusterDomain(domain, route)) ? name : undefined;
}

/** A cluster's domain cannot be looked up. Another than the default is believed only in a route that never uses the default. */
function isClusterDomain(domain: string, route: KubeObject): boolean {
  if (domain === DEFAULT_DOMAIN) return true;
  const destinations = SECTIONS.flatMap((section) => (route as VirtualService).spec[section] ?? []).flatMap(
    (rule) => rule.route ?? [],
  );
  const usesDefault = destinations.some(({ destination }) => destination.host.endsWith(`.svc.${DEFAULT_DOMAIN}`));
  return !usesDefault && domain !== MULTI_CLUSTER_DOMAIN;
}

/** The first match wins, so an added rule goes just before its source, among other Releases' in order of name. */
function arrange(rules: readonly SplitRule<Rule>[], { foreign }: Rules): Rule[] {
  // In a foreign route the source is not shared, so no rule before it may be passed, whatever its name.
  if (foreign) return rules.flatMap(({ rule, added }) => (added ? [added, rule] : rule));
  const arranged: Rule[] = [];
  for (const { rule, added } of rules) {
    const goesAfter = ({ name = "" }: Rule): boolean =>
      name.startsWith(ADDED_RULE_PREFIX) && name > (added?.name ?? "");
    if (added) arranged.splice(arranged.findLastIndex((each) => !goesAfter(each)) + 1, 0, added);
    arranged.push(rule);
  }
  return arranged;
}

function withMirror(rule: Rule, mirror: Mirror<WeightedDestination> | undefined, list: Rules): Rule {
  const isOwn = rule.mirror !== undefined && list.serviceOf({ destination: rule.mirror }) === list.canary;
  const { mirror: _, mirrorPercentage: __, ...unmirrored } = rule;
  const plain = isOwn ? unmirrored : rule;
  if (!mirror || isMirrored(plain)) return plain;
  return { ...plain, mirror: mirror.to.destination, mirrorPercentage: { value: mirror.percent } };
}

function withoutAnyMirror(rule: Rule): Rule {
  return Object.fromEntries(Object.entries(rule).filter(([field]) => !MIRROR_FIELDS.includes(field)));
}

function isMirrored(rule: Rule): boolean {
  return MIRROR_FIELDS.some((field) => field in rule);
}

function subsetProblem(
  rules: readonly UserRule<Rule, WeightedDestination>[],
  route: KubeObject,
  backends: Backends,
): string | undefined {
  for (const { place, backends: destinations } of rules) {
    for (const { destination } of destinations) {
      const service = destination.subset && serviceAt(destination, route, backends);
      if (!service || (service !== backends.stable && service !== backends.replaces)) continue;
      return `${place} uses the subset "${destination.subset}" of ${destination.host}, which no DestinationRule defines for ${backends.canary}; route to the host without a subset`;
    }
  }
  return undefined;
}

/** Why the split's matches or mirror cannot be set. */
function httpProblem(list: Rules, split: Split): string | undefined {
  if (split.matches.length === 0 && split.mirror === 0) return undefined;
  const sources = servingRules(list);
  if (sources.length === 0) {
    return "only tcp or tls routes point at the Service, and they can neither match headers nor mirror; remove the setHeaderRoute and setMirrorRoute steps";
  }
  const ignored = headerTests(split.matches).find(({ name }) => IGNORED_HEADERS.includes(name));
  if (ignored) return `Istio ignores a header match on "${ignored.name}"; use another header in setHeaderRoute`;
  const taken = split.mirror > 0 && sources.find(({ rule }) => isMirrored(list.withMirror(rule, undefined)));
  if (taken) return `${taken.place} already has a mirror; remove it, or the setMirrorRoute step`;
  return matchProblem(list, split) ?? foreignRouteProblem(list, split);
}
