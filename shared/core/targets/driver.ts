import type { Ending } from "../../contract/release-status.ts";
import type { Effect, WaitReason } from "../model/decision.ts";
import type { Observed } from "../model/observed.ts";
import type { Release } from "../model/release.ts";
import type { Edit } from "../ownership/edits.ts";

/** What a Release does to the object that it releases. Each method but `abandon` takes it that `world.target` exists. */
export interface Target {
  /** Keeps the target on its stable version. */
  hold(release: Release, observed: Observed): Edit[];
  /** Whether stable still runs as the claim found it, so that traffic can be pinned to it. */
  isIntact(release: Release, observed: Observed): boolean;
  /** Deletes the revisions that could run in place of stable while the target is held. */
  clearRevisions(release: Release, observed: Observed): Effect[];
  /** An outside change that ends the Release before it promotes. */
  disturbance(release: Release, observed: Observed): Omit<Ending, "at"> | undefined;
  /** Why promoting now would send traffic to no ready pod. */
  promotionHazard(release: Release, observed: Observed): string | undefined;
  /** Whether the promotion has been written. */
  isPromoted(release: Release, observed: Observed): boolean;
  promote(release: Release, observed: Observed): Edit[];
  /** Whether the target still has the version that was promoted. */
  runsNext(release: Release, observed: Observed): boolean;
  /** Undoes a promotion, as far as the target still shows it. */
  revert(release: Release, observed: Observed): Edit[];
  /** Undoes what is left of a promotion once the target itself is gone. */
  abandon(release: Release, observed: Observed): Edit[];
  /** Why the target does not yet serve what it was last given, or undefined once it does. */
  rolloutLag(release: Release, observed: Observed): WaitReason | undefined;
  serves(release: Release, observed: Observed): boolean;
  /** The last change before the mark comes off. */
  giveBack(release: Release, observed: Observed): Edit[];
}
