import { BadInput } from "../../../contract/problems.ts";
import type { Received, ReleaseCommand } from "../../../contract/requests.ts";
import { derivedReleaseName } from "../../kubernetes/names.ts";
import { type KubeObject, nameOf, withMetadata } from "../../kubernetes/objects.ts";
import type { LiveTarget, Target } from "../../model/observed.ts";
import { newRelease, withDefaultStatus } from "../../model/origin.ts";
import type { Release, StoredRelease } from "../../model/release.ts";
import { driverOf, shortRef } from "../../targets/index.ts";
import { addresseeOfRollback } from "./addressee.ts";
import { applied, type CommandResult, ignored, refused } from "./result.ts";
import { contentDigest, planRollback, type RollbackPreview } from "./rollback-plan.ts";
import { checkNotOvertaken } from "./start.ts";

/** On a rollback: digests of the pod templates, or Service specs, that its command agreed to replace. */
const BASE_ANNOTATION = "baton.dev/rollback-base";

export function rollbackName({ spec }: Pick<StoredRelease, "spec">, id: string): string {
  return derivedReleaseName(spec.target.name, "rollback", id);
}

/** Starts a Release back to what this one replaced. It has no steps: that version has run in full already. */
export function rollBack(
  release: Release,
  command: Received<ReleaseCommand>,
  releases: readonly StoredRelease[],
  live: LiveTarget,
): CommandResult<Release> {
  const name = rollbackName(release, command.id);
  const started = `started Release ${name}`;
  // An earlier delivery of this command made the Release, and failed before it could record that.
  if (releases.some(({ metadata }) => metadata.name === name)) return applied(release, started);
  const plan = planRollback(release, { force: command.force, byTarget: command.target !== undefined }, releases, live);
  if (plan.result !== "applied") return (plan.result === "ignored" ? ignored : refused)(release, plan.detail);
  checkNotOvertaken(command, releases);
  const made = newRelease({ namespace: release.metadata.namespace, name }, plan.spec, command);
  const annotations = { ...made.metadata.annotations, [BASE_ANNOTATION]: plan.base.join() };
  const object = withMetadata(made, { annotations });
  return { ...applied(release, `${plan.detail}; ${started}`), effects: [{ verb: "start", object }] };
}

/** Throws BadInput if the target of a rollback was edited after its command was judged. Any other Release passes. */
export function checkRollbackBase(release: KubeObject & Pick<StoredRelease, "spec">, target: Target | undefined): void {
  const base = release.metadata.annotations?.[BASE_ANNOTATION];
  if (base === undefined || !target) return;
  if (base.split(",").includes(contentDigest(release, driverOf(release).heldVersion(target)))) return;
  const subject = `${shortRef(release)} -n ${target.metadata.namespace}`;
  throw new BadInput(
    `${nameOf(target)} was edited after the ROLLBACK was accepted, and going back would discard that edit; see it with: baton rollback ${subject} --dry-run`,
  );
}

/** What each ROLLBACK for a target would come to. It holds no value of a template but images and selectors. */
export interface RollbackPreviews {
  readonly ofTarget?: Readonly<Record<"plain" | "forced", RollbackPreview>>;
  readonly byName: Readonly<Record<string, RollbackPreviews["ofTarget"]>>;
}

export function previewRollbacks(releases: readonly StoredRelease[], live: LiveTarget): RollbackPreviews {
  const preview = (release: StoredRelease, byTarget: boolean): RollbackPreviews["ofTarget"] => {
    const planned = (force: boolean): RollbackPreview => {
      const { result, detail } = planRollback(withDefaultStatus(release), { force, byTarget }, releases, live);
      return { result, detail };
    };
    return { plain: planned(false), forced: planned(true) };
  };
  const addressee = addresseeOfRollback(releases);
  return {
    ofTarget: addressee && preview(addressee, true),
    byName: Object.fromEntries(releases.map((each) => [each.metadata.name, preview(each, false)])),
  };
}
