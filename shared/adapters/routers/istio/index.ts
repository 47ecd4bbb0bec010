// Istio's VirtualService, splitting by host or by subset.

import { KINDS } from "../../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import { rule as rbacRule } from "../../../core/kubernetes/rbac.ts";
import { pick } from "../../../core/kubernetes/values.ts";
import { type Backends, isForeign, type Memo, NO_SPLIT, type Routed, type Split } from "../../../core/model/router.ts";
import { attachmentProblem, serviceAtHost } from "../attachments.ts";
import { about, listNearby, type RouterDriver } from "../driver.ts";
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
  stickyProblem,
  type UserRule,
  userRules,
} from "../rules.ts";
import { largestShare, weightProblem } from "../weights.ts";
import type { Destination, Match, Rule, VirtualService, WeightedDestination } from "./route.ts";
import { statusProblem } from "./status.ts";
import { destinationRule, originalOf, twinOf } from "./subsets.ts";

type Rules = RuleList<Rule, Match, WeightedDestination>;
type Section = (typeof SECTIONS)[number];

const SECTIONS = ["http", "tcp", "tls"] as const;
const SET_COOKIE = "Set-Cookie";
const DEFAULT_DOMAIN = "cluster.local";
const MULTI_CLUSTER_DOMAIN = "clusterset.local";
const MIRROR_FIELDS: readonly string[] = ["mirror", "mirrors", "mirrorPercentage", "mirrorPercent", "mirror_percent"];
/** Istio documents that it ignores these among a match's headers, which would leave the match taking everything. */
const IGNORED_HEADERS: readonly string[] = ["uri", "scheme", "method", "authority"];

export const istioVirtualService: RouterDriver = {
  name: "istioVirtualService",
  kind: KINDS.VirtualService,
  handOverProblem: () => "Istio's metrics tell the canary from stable by the names of their pods",
  rights: [rbacRule("networking.istio.io", "virtualservices destinationrules", "get list watch update")],
  splitFields: { spec: SECTIONS },
  subsets: destinationRule,
  metricSources: () => ["istio"],
  // Istio looks for a host's rule in the caller's namespace and then in the Service's.
  readNeighbours: (kube, route, namespace) => listNearby(kube, KINDS.DestinationRule, route, namespace),
  set,
  check(route, backends, split, neighbours = []) {
    const list = ruleListOf(route, backends, "http");
    const rules = allRules(route, backends);
    const problem =
      subsetProblem(rules, route, backends) ??
      weightProblem(rules, list, split.weight) ??
      httpProblem(list, split) ??
      (backends.subsets ? undefined : attachmentProblem(neighbours, backends));
    return about(route, problem);
  },
  reaches: (route, backends) =>
    allRules(route, backends).some((rule) =>
      rule.backends.some(({ destination }) => serviceAt(destination, route, backends) === backends.stable),
    ),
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
    serviceOf: ({ destination }) => sideAt(destination, route, backends),
    portOf: ({ destination: { port, subset = "" } }) => `${port?.number}/${originalOf(subset)}`,
    pointedAt: (backend, service) => ({ ...backend, destination: pointedAt(backend.destination, service, backends) }),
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
    cookieTestOf: ({ headers }) => headers?.cookie && JSON.stringify(headers.cookie),
    setCookieOf: ({ headers }) => headers?.response?.add?.[SET_COOKIE],
    withSetCookie,
    copiesOf: (rule, name, match) => [{ ...rule, name, match }],
    withMirror: (rule, mirror) => withMirror(rule, mirror, list),
    withoutAnyMirror,
    arrange: (rules) => arrange(rules, list),
  };
  return list;
}

function serviceAt({ host }: Destination, route: KubeObject, backends: Backends): string | undefined {
  const { name, domain } = serviceAtHost(host, route.metadata.namespace, backends.namespace) ?? {};
  return !domain || isClusterDomain(domain, route) ? name : undefined;
}

/** A destination's Service. In a split by subset, the target's subsets stand for stable and their twins for the canary. */
function sideAt(destination: Destination, route: KubeObject, backends: Backends): string | undefined {
  const { subset } = destination;
  const service = serviceAt(destination, route, backends);
  // A subset exists only for the host of its DestinationRule, so it would not survive a change of host.
  if (!backends.subsets) return subset ? undefined : service;
  if (service !== backends.stable || !subset || !backends.subsets.includes(originalOf(subset))) return undefined;
  return subset === originalOf(subset) ? backends.stable : backends.canary;
}

function pointedAt(destination: Destination, service: string, { subsets, canary }: Backends): Destination {
  if (!subsets) return { ...destination, host: destination.host.replace(/^[^.]+/, service) };
  const original = originalOf(destination.subset ?? "");
  return { ...destination, subset: service === canary ? twinOf(original) : original };
}

function withSetCookie({ headers, ...backend }: WeightedDestination, value: string | undefined): WeightedDestination {
  const add = withEntry(headers?.response?.add, SET_COOKIE, value);
  const next = withEntry(headers, "response", withEntry(headers?.response, "add", add));
  return next ? { ...backend, headers: next } : backend;
}

/** Undefined in place of an empty map. */
function withEntry<T extends object>(map: T | undefined, key: string, value: unknown): T | undefined {
  const all: Record<string, unknown> = { ...map, [key]: value };
  return pick(all, (each) => all[each] !== undefined) as T | undefined;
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
  if (foreign) return rules.flatMap(({ rule, added = [] }) => [...added, rule]);
  const arranged: Rule[] = [];
  for (const { rule, added = [] } of rules) {
    const goesAfter = ({ name = "" }: Rule): boolean =>
      name.startsWith(ADDED_RULE_PREFIX) && name > (added[0]?.name ?? "");
    arranged.splice(arranged.findLastIndex((each) => !goesAfter(each)) + 1, 0, ...added);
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
      const service = serviceAt(destination, route, backends);
      if (!service || (service !== backends.stable && service !== backends.replaces)) continue;
      if (backends.subsets && !destination.subset) {
        return `${place} goes to ${destination.host} with no subset, and would reach the canary by pod count; give it a subset`;
      }
      if (!backends.subsets && destination.subset) {
        return `${place} uses the subset "${destination.subset}" of ${destination.host}; name its DestinationRule in destinationRule, or route to the host without a subset`;
      }
    }
  }
  return undefined;
}

/** Why the split's matches or mirror cannot be set. */
function httpProblem(list: Rules, split: Split): string | undefined {
  if (split.matches.length === 0 && split.mirror === 0 && !split.sticky) return undefined;
  const sources = servingRules(list);
  if (sources.length === 0) {
    return "only tcp or tls routes point at the Service, and they can neither match headers nor mirror; remove stickiness and the setHeaderRoute and setMirrorRoute steps";
  }
  const ignored = headerTests(split.matches).find(({ name }) => IGNORED_HEADERS.includes(name));
  if (ignored) return `Istio ignores a header match on "${ignored.name}"; use another header in setHeaderRoute`;
  const taken = split.mirror > 0 && sources.find(({ rule }) => isMirrored(list.withMirror(rule, undefined)));
  if (taken) return `${taken.place} already has a mirror; remove it, or the setMirrorRoute step`;
  return stickyProblem(list, split) ?? matchProblem(list, split) ?? foreignRouteProblem(list, split);
}
