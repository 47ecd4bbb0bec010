// Stickiness for routes that can set a response header on one backend and match on a cookie.

import type { RequestMatch } from "../../contract/strategy.ts";
import { digest } from "../../core/kubernetes/values.ts";
import type { Backends, Sticky } from "../../core/model/router.ts";

export type Side = "stable" | "canary";

/** How every value of that side's cookie begins, by which Baton knows its own rules and headers again. */
function stemOf(side: Side, { namespace, canary }: Backends): string {
  return `${side}-${digest([namespace, canary])}-`;
}

export function cookieMatch(side: Side, backends: Backends, { cookie, token }: Sticky): RequestMatch {
  return { cookie: { name: cookie, value: stemOf(side, backends) + token } };
}

export function setCookie(side: Side, backends: Backends, { cookie, token, maxAgeSeconds }: Sticky): string {
  return `${cookie}=${stemOf(side, backends)}${token}; Max-Age=${maxAgeSeconds}; Path=/; HttpOnly; SameSite=Lax`;
}

/** Whether a Set-Cookie header, or a pattern for the Cookie header, is about one of these sides' cookies. */
export function isSideCookie(
  text: string | undefined,
  backends: Backends,
  sides: readonly Side[] = ["stable", "canary"],
): boolean {
  return sides.some((side) => text?.includes(`=${stemOf(side, backends)}`));
}
