// Putting a split on a list of rules, for the routers whose routes are such lists.

import type { RequestMatch } from "../../contract/strategy.ts";
import { digest } from "../../core/kubernetes/values.ts";
import type { Backends, Memo, Split, Sticky } from "../../core/model/router.ts";
import { type HeaderTest, headerTests } from "./header-test.ts";
import { cookieMatch, isSideCookie, setCookie } from "./sticky-cookie.ts";
import {
  type BackendFormat,
  backendsFor,
  divide,
  type Pool,
  rejoin,
  serving,
  sharedPoolProblem,
  type Weighted,
} from "./weights.ts";

/** One list of rules in a route, and how it is written. `M` is one of a rule's alternative matches. */
export interface RuleList<R, M, B extends Weighted> extends BackendFormat<B> {
  readonly rules: readonly R[];
  /** The list's path in the route. */
  readonly path: string;
  /** Whether the route is in another namespace than the Services. */
  readonly foreign: boolean;
  /** What tells a rule from its neighbours wherever it moves in the list. */
  identityOf(rule: R): unknown;
  backendsOf(rule: R): readonly B[];
  withBackends(rule: R, backends: readonly B[]): R;
  /** Never empty: a rule without matches has one that takes everything. */
  matchesOf(rule: R): readonly M[];
  headersOf(match: M): readonly string[];
  /** What a match asks of the Cookie header. */
  cookieTestOf(match: M): string | undefined;
  narrowed(match: M, test: HeaderTest): M;
  /** The Set-Cookie header that a backend adds to its responses. */
  setCookieOf(backend: B): string | undefined;
  withSetCookie(backend: B, value: string | undefined): B;
  /** Where more than order decides: positive if `a` gets a request that meets both, and 0 if the earlier rule does. */
  precedence?(a: M, b: M): number | undefined;
  /** The rule for these matches in place of its own: several rules, if one cannot have them all. */
  copiesOf(rule: R, name: string, matches: readonly M[]): R[];
  /** The rule with this mirror to the canary, or with none. Other mirrors stay. */
  withMirror(rule: R, mirror: Mirror<B> | undefined): R;
  withoutAnyMirror(rule: R): R;
  /** Places the added rules so that they win over their sources, and so that another Release need not move them. */
  arrange(rules: readonly SplitRule<R>[]): R[];
}

export interface Mirror<B> {
  readonly to: B;
  readonly percent: number;
}

export interface SplitRule<R> {
  readonly rule: R;
  /** The rules that take this one's matching requests to one side. */
  readonly added?: readonly R[];
}

export interface UserRule<R, B> extends Pool<B> {
  readonly rule: R;
}

export const ADDED_RULE_PREFIX = "baton-";

export function setRules<R, M, B extends Weighted>(
  list: RuleList<R, M, B>,
  saved: Memo,
  wanted: Split | undefined,
): { rules: R[]; memo: Memo } {
  const split = wanted && confined(list, wanted);
  const memo: Record<string, Memo[string]> = {};
  const keyOf = ruleKeys(list);
  const rules = userRules(list).map(({ rule, backends }): SplitRule<R> => {
    if (backendsFor(list.stable, rejoin(backends, list), list).length === 0) {
      return { rule: list.withMirror(rule, undefined) };
    }
    const key = keyOf(rule);
    const joined = rejoin(
      backends.map((backend) => withSideCookie(backend, list, undefined)),
      list,
      saved[key],
    );
    const divided = divide(joined, list, split?.weight ?? 0);
    if (divided.overwritten !== undefined) memo[key] = divided.overwritten;
    const sticky = sharedPoolProblem([{ place: key, backends }], list) ? undefined : split?.sticky;
    const sides = divided.backends.map((backend) => withSideCookie(backend, list, sticky));
    return {
      rule: list.withMirror(list.withBackends(rule, sides), mirrorFor(joined, list, split)),
      added: split && addedRules(list.withBackends(rule, joined), key, list, { ...split, sticky }),
    };
  });
  return { rules: list.arrange(rules), memo };
}

/** Every rule but those added for this canary. */
export function userRules<R, M, B extends Weighted>(list: RuleList<R, M, B>): UserRule<R, B>[] {
  return list.rules
    .map((rule, index) => ({ rule, place: `${list.path}[${index}]`, backends: list.backendsOf(rule) }))
    .filter(({ rule }) => !isAdded(rule, list));
}

/** The rules that a split changes. */
export function servingRules<R, M, B extends Weighted>(list: RuleList<R, M, B>): UserRule<R, B>[] {
  return userRules(list).filter(({ backends }) => serving(rejoin(backends, list), list).length > 0);
}

/** Testing headers is part of it, so that a user's rule that has lost its stable backend is not taken for Baton's. */
export function isAdded<R, M, B extends Weighted>(rule: R, list: RuleList<R, M, B>): boolean {
  const backends = list.backendsOf(rule);
  const matches = list.matchesOf(rule);
  const toCanary = backends.length > 0 && backends.every((backend) => list.serviceOf(backend) === list.canary);
  return toCanary
    ? matches.every((match) => list.headersOf(match).length > 0)
    : matches.every((match) => isSideCookie(list.cookieTestOf(match), list, ["stable"]));
}

/** Why users cannot be kept on a side of these rules. */
export function stickyProblem<R, M, B extends Weighted>(
  list: RuleList<R, M, B>,
  { sticky }: Split,
): string | undefined {
  if (!sticky) return undefined;
  const usesCookies = ({ rule, backends }: UserRule<R, B>): boolean =>
    list.matchesOf(rule).some((match) => list.cookieTestOf(match) !== undefined) ||
    backends.map(list.setCookieOf).some((value) => value !== undefined && !isSideCookie(value, list));
  const taken = servingRules(list).find(usesCookies);
  if (taken) return `${taken.place} already matches or sets a cookie, and can do so only once; remove stickiness`;
  return sharedPoolProblem(userRules(list), list);
}

/** Why the split's matches cannot be added to the rules' own. */
export function matchProblem<R, M, B extends Weighted>(list: RuleList<R, M, B>, split: Split): string | undefined {
  const tests = headerTests(split.matches);
  for (const { rule, place } of servingRules(list)) {
    const clash = tests.find((test) => list.matchesOf(rule).some((match) => clashes(match, test, list)));
    if (!clash) continue;
    return `${place} already matches on the header "${clash.name}", and a match can test a header only once; use another header in setHeaderRoute`;
  }
  return undefined;
}

/** Why the split would give the canary requests that a route of another namespace sends elsewhere. */
export function foreignRouteProblem<R, M, B extends Weighted>(
  list: RuleList<R, M, B>,
  split: Split,
): string | undefined {
  const { mirror } = split;
  const matches = canaryMatches(list, split);
  if (!list.foreign || (matches.length === 0 && mirror === 0)) return undefined;
  const step = split.sticky ? "stickiness" : matches.length > 0 ? "setHeaderRoute" : "setMirrorRoute";
  const limit = "which a Release may not do in a route of another namespace";
  const sources = servingRules(list);
  const shared = sources.find(({ backends }) => isShared(rejoin(backends, list), list));
  if (shared) {
    return `${shared.place} has other backends too, so ${step} would reach their requests, ${limit}; give the Service a rule of its own, or remove the step`;
  }
  const all = userRules(list);
  const isSource = ({ place }: UserRule<R, B>): boolean => sources.some((source) => source.place === place);
  for (const [index, source] of all.entries()) {
    if (!isSource(source)) continue;
    const rival = all.find(
      (other, at) =>
        !isSource(other) &&
        overtakes(source.rule, other.rule, at < index ? "rival" : "order", list, headerTests(matches)),
    );
    if (!rival) continue;
    return `a header route for ${source.place} would outrank ${rival.place} and take its requests, ${limit}; give the two rules different paths, or remove the step`;
  }
  return undefined;
}

/** The header tests of all the rules that a split adds. */
export function addedTests(backends: Backends, split: Split): HeaderTest[] {
  const toStable = split.sticky ? [cookieMatch("stable", backends, split.sticky)] : [];
  return headerTests([...canaryMatches(backends, split), ...toStable]);
}

/**
 * Whether one more header would win `source` requests that `rival` gets now. `ties` says who wins between equal matches:
 * by "order" it is the source, but not its added rule, which goes last.
 */
export function overtakes<R, M, B extends Weighted>(
  source: R,
  rival: R,
  ties: "source" | "rival" | "order",
  list: RuleList<R, M, B>,
  tests: readonly HeaderTest[],
): boolean {
  return list.matchesOf(source).some((ours) =>
    list.matchesOf(rival).some((theirs) => {
      const now = list.precedence?.(ours, theirs) ?? 1;
      const loses = now < 0 || (now === 0 && ties === "rival");
      const wins = (test: HeaderTest): boolean => {
        const then = list.precedence?.(list.narrowed(ours, test), theirs) ?? -1;
        return then > 0 || (then === 0 && ties === "source");
      };
      return loses && tests.some(wins);
    }),
  );
}

/** The split without the matches or the mirror that a claim would now refuse: the route's owner may have edited it since. */
function confined<R, M, B extends Weighted>(list: RuleList<R, M, B>, split: Split): Split {
  if (!list.foreign) return split;
  const unmatched = foreignRouteProblem(list, { ...split, mirror: 0 }) ?? matchProblem(list, split);
  const unmirrored = foreignRouteProblem(list, { ...split, matches: [], sticky: undefined });
  return { ...split, ...(unmatched && { matches: [], sticky: undefined }), mirror: unmirrored ? 0 : split.mirror };
}

function isShared<B extends Weighted>(backends: readonly B[], format: BackendFormat<B>): boolean {
  return backends.some((backend) => format.serviceOf(backend) !== format.stable);
}

function canaryMatches(backends: Backends, { matches, sticky }: Split): readonly RequestMatch[] {
  return sticky ? [...matches, cookieMatch("canary", backends, sticky)] : matches;
}

/** The canary's come first, so that a header route wins over stable's cookie. */
function addedRules<R, M, B extends Weighted>(source: R, key: string, list: RuleList<R, M, B>, split: Split): R[] {
  const backends = list.backendsOf(source);
  const stables = serving(backends, list);
  const name = `${ADDED_RULE_PREFIX}${list.canary}-${digest([list.namespace, key])}`;
  const rulesFor = (rule: R, named: string, wanted: readonly RequestMatch[], to: readonly B[]): R[] => {
    const matches = headerTests(wanted).flatMap((test) =>
      list.matchesOf(source).flatMap((match) => (clashes(match, test, list) ? [] : [list.narrowed(match, test)])),
    );
    // Traefik keeps one set of filters for each Service, so these must set the cookie as the weighted rule does.
    const sides = to.map((backend) => withSideCookie(backend, list, split.sticky));
    return to.length === 0 || matches.length === 0 ? [] : list.copiesOf(list.withBackends(rule, sides), named, matches);
  };
  // On a shared rule a mirror may be another Release's, which would keep taking it off the copy.
  const plain = isShared(backends, list) ? list.withoutAnyMirror(source) : list.withMirror(source, undefined);
  const mirrored = list.withMirror(plain, mirrorFor(backends, list, split));
  return [
    ...rulesFor(
      plain,
      name,
      canaryMatches(list, split),
      stables.map((backend) => list.pointedAt(backend, list.canary)),
    ),
    ...rulesFor(mirrored, `${name}-stable`, split.sticky ? [cookieMatch("stable", list, split.sticky)] : [], stables),
  ];
}

/** A backend of either side with that side's cookie, or with none of Baton's. A cookie of the user's stays. */
function withSideCookie<R, M, B extends Weighted>(backend: B, list: RuleList<R, M, B>, sticky: Sticky | undefined): B {
  const present = list.setCookieOf(backend);
  const side = (["stable", "canary"] as const).find((each) => list[each] === list.serviceOf(backend));
  const wanted = side && sticky && setCookie(side, list, sticky);
  const isUsers = present !== undefined && !isSideCookie(present, list);
  return isUsers || wanted === present ? backend : list.withSetCookie(backend, wanted);
}

function mirrorFor<B extends Weighted>(
  backends: readonly B[],
  format: BackendFormat<B>,
  split: Split | undefined,
): Mirror<B> | undefined {
  const [stable] = serving(backends, format);
  return stable && split?.mirror ? { to: format.pointedAt(stable, format.canary), percent: split.mirror } : undefined;
}

function clashes<R, M, B extends Weighted>(match: M, test: HeaderTest, list: RuleList<R, M, B>): boolean {
  return list.headersOf(match).some((name) => name.toLowerCase() === test.name);
}

/** Hands out memo keys. Rules that are alike are told apart by their order. */
function ruleKeys<R, M, B extends Weighted>(list: RuleList<R, M, B>): (rule: R) => string {
  const seen = new Map<string, number>();
  return (rule) => {
    const key = digest([list.path, list.identityOf(rule)]);
    const earlier = seen.get(key) ?? 0;
    seen.set(key, earlier + 1);
    return earlier === 0 ? key : `${key}.${earlier}`;
  };
}
