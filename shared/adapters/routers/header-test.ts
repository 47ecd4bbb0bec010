import type { RequestMatch } from "../../contract/strategy.ts";
import { escapeRegex } from "../../core/kubernetes/values.ts";

/** A header or cookie match, as a test on one header. */
export interface HeaderTest {
  /** In lower case. */
  readonly name: string;
  readonly value: string;
  /** Whether `value` is an RE2 expression for the whole header. */
  readonly isPattern: boolean;
}

export function headerTests(matches: readonly RequestMatch[]): HeaderTest[] {
  return matches.flatMap(({ header, cookie }): HeaderTest[] => {
    if (header) return [{ name: header.name.toLowerCase(), value: header.value, isPattern: false }];
    if (cookie) return [{ name: "cookie", value: cookiePattern(`${cookie.name}=${cookie.value}`), isPattern: true }];
    return [];
  });
}

function cookiePattern(pair: string): string {
  return `^(.*; *)?${escapeRegex(pair)}(;.*)?$`;
}
