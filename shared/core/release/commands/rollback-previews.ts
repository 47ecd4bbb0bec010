import type { LiveTarget } from "../../model/observed.ts";
import { withDefaultStatus } from "../../model/origin.ts";
import type { StoredRelease } from "../../model/release.ts";
import { addresseeOfRollback } from "./addressee.ts";
import { planRollback, type RollbackPreview } from "./rollback-plan.ts";

/** What each ROLLBACK for a target would come to. It holds no value of a template but images and selectors. */
export interface RollbackPreviews {
  readonly ofTarget?: Readonly<Record<"plain" | "forced", RollbackPreview>>;
  readonly byName: Readonly<Record<string, RollbackPreviews["ofTarget"]>>;
}

export function previewRollbacks(releases: readonly StoredRelease[], live: LiveTarget): RollbackPreviews {
  const preview = (release: StoredRelease, byTarget: boolean): RollbackPreviews["ofTarget"] => {
    const judged = (force: boolean): RollbackPreview => {
      const { result, detail } = planRollback(withDefaultStatus(release), { force, byTarget }, releases, live);
      return { result, detail };
    };
    return { plain: judged(false), forced: judged(true) };
  };
  const addressee = addresseeOfRollback(releases);
  return {
    ofTarget: addressee && preview(addressee, true),
    byName: Object.fromEntries(releases.map((each) => [each.metadata.name, preview(each, false)])),
  };
}
