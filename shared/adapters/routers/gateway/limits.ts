import type { Rule } from "./route.ts";

interface Limit {
  readonly what: string;
  readonly most: number;
  readonly fix: string;
  counts(rules: readonly Rule[]): number[];
}

const FEWER_RULES = "move some rules to another route, or use fewer setHeaderRoute steps at once";

/** The limits of Gateway API's CRDs that a split can pass. */
const LIMITS: readonly Limit[] = [
  { what: "rules", most: 16, fix: FEWER_RULES, counts: (rules) => [rules.length] },
  {
    what: "matches in one rule",
    most: 64,
    fix: "divide the rule, or use fewer setHeaderRoute steps at once",
    counts: (rules) => rules.map(({ matches = [] }) => matches.length),
  },
  {
    what: "matches",
    most: 128,
    fix: FEWER_RULES,
    counts: (rules) => [rules.flatMap(({ matches = [] }) => matches).length],
  },
  {
    what: "headers in one match",
    most: 16,
    fix: "remove a header from the match, or the setHeaderRoute step",
    counts: (rules) => rules.flatMap(({ matches = [] }) => matches.map(({ headers = [] }) => headers.length)),
  },
  {
    what: "backends in one rule",
    most: 16,
    fix: "remove a backend from the rule",
    counts: (rules) => rules.map(({ backendRefs = [] }) => backendRefs.length),
  },
  {
    what: "filters in one rule",
    most: 16,
    fix: "remove a filter from the rule, or the setMirrorRoute step",
    counts: (rules) => rules.map(({ filters = [] }) => filters.length),
  },
];

/** Why the API server would refuse these rules. */
export function limitProblem(rules: readonly Rule[]): string | undefined {
  for (const { what, most, fix, counts } of LIMITS) {
    const count = Math.max(...counts(rules));
    if (count > most) return `with the canary it would have ${count} ${what}, and Gateway API allows ${most}; ${fix}`;
  }
  return undefined;
}
