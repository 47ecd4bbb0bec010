import { MINUTE } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import { renewable } from "./renewable.ts";
import type { Credentials, Role } from "./sts.ts";

/** Longer than the five minutes before expiry from which the SDK's clients ask for credentials on every call. */
const RENEW_BEFORE = 10 * MINUTE;

/** A credential provider that assumes the role on first use, and again before the session ends. */
export function assumedRole(role: Role, now: () => Instant): () => Promise<Credentials> {
  return renewable(async () => {
    const { assumeRole } = await import("./sts.ts");
    const value = await assumeRole(role).catch((error) => {
      throw new Error(`could not assume ${role.arn}: ${messageOf(error)}; check that the role trusts this caller`);
    });
    return { value, until: Number(value.expiration) - RENEW_BEFORE };
  }, now).get;
}
