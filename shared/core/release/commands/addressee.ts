import { SECOND } from "../../../contract/duration.ts";
import type { Received, ReleaseCommand } from "../../../contract/requests.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { issuedAt, latestOf, newestOf, originOf, withDefaultStatus } from "../../model/origin.ts";
import { holdsClaim, isAborting, isFinal, type Release, type StoredRelease } from "../../model/release.ts";
import { hasSeen } from "./orders.ts";
import { CLOCK_SKEW, neverExpires } from "./timing.ts";

/** The Release that is moving the target, or else the one that last did or is about to. */
export function currentRelease(releases: readonly StoredRelease[]): StoredRelease | undefined {
  const holder = releases.find((each) => holdsClaim(each) && !isAborting(withDefaultStatus(each)));
  return holder ?? latestOf(releases) ?? newestOf(releases);
}

/** Which of a target's Releases a command was meant for. A late or repeated one must not hit a later Release. */
export function addressee(
  command: Received<ReleaseCommand>,
  releases: readonly StoredRelease[],
): StoredRelease | undefined {
  const handled = releases.find((each) => hasSeen(withDefaultStatus(each), command.id));
  if (handled) return handled;
  const known = releases.filter((each) => issuedAt(each) <= instant(command.issuedAt) + CLOCK_SKEW);
  if (command.action === "ROLLBACK")
    return addresseeOfRollback(known.filter((each) => originOf(each).id !== command.id));
  return currentRelease(known) ?? (neverExpires(command.action) ? currentRelease(releases) : undefined);
}

/** The Release that is at work on the target, or else the last that changed what it runs. */
export function addresseeOfRollback(releases: readonly StoredRelease[]): StoredRelease | undefined {
  const current = currentRelease(releases);
  if (current && holdsClaim(current)) return current;
  const shipped = releases.filter(({ status }) => status?.phase === "Succeeded" && status.claim);
  return latestOf(shipped.filter(({ status }) => !status?.claim?.skipSteps)) ?? latestOf(shipped) ?? current;
}

/** As `addressee`. A Release that cannot be read takes no command from one that is at work, but may be the one meant. */
export function addresseeAmong(
  command: Received<ReleaseCommand>,
  readable: readonly StoredRelease[],
  all: readonly StoredRelease[],
): StoredRelease | undefined {
  const found = addressee(command, readable);
  const newest = newestOf(all);
  return newest && !readable.includes(newest) && (!found || isFinal(found)) ? newest : found;
}

/** How long a command for a target waits for a START that it may have overtaken. */
const OVERTAKING = 10 * SECOND;

/** Whether a command that did nothing to a target's finished Release may be meant for one that is about to be made. */
export function mayHaveOvertaken(command: Received<ReleaseCommand>, release: Release, now: Instant): boolean {
  const young = now - instant(command.issuedAt) < OVERTAKING;
  return command.target !== undefined && command.action !== "ROLLBACK" && isFinal(release) && young;
}
