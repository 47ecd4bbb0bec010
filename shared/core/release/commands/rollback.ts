import { BadInput } from "../../../contract/problems.ts";
import type { Received, ReleaseCommand } from "../../../contract/requests.ts";
import { derivedReleaseName } from "../../kubernetes/names.ts";
import { type KubeObject, nameOf, withMetadata } from "../../kubernetes/objects.ts";
import type { LiveTarget, Target } from "../../model/observed.ts";
import { newRelease, withDefaultStatus } from "../../model/origin.ts";
import type { Release, StoredRelease } from "../../model/release.ts";
import { driverOf, shortRef } from "../../targets/index.ts";
import { addresseeOfRollback } from "./addressee.ts";
import { hasSeen } from "./orders.ts";
import { applied, type CommandResult, ignored, refused } from "./result.ts";
import { contentDigest, describeUnderWay, planRollback, type RollbackPreview } from "./rollback-plan.ts";
import { checkNotOvertaken } from "./start.ts";

/** On a rollback: digests of the pod templates, or Service specs, that its command agreed to replace. */
const BASE_ANNOTATION = "baton.dev/rollback-base";

/** On a Release: the id of the last ROLLBACK that set out to undo it. */
const RESERVATION = "baton.dev/rollback-id";

export function rollbackName({ spec }: Pick<StoredRelease, "spec">, id: string): string {
  return derivedReleaseName(spec.target.name, "rollback", id);
}

/**
 * The Release with its next rollback reserved for this command, unless another command has reserved it. Written before
 * the rollback is made, its `resourceVersion` settles which of two racing commands gives the rollback its name.
 */
export function reserveRollback(
  stored: StoredRelease,
  id: string,
  releases: readonly StoredRelease[],
): StoredRelease | undefined {
  if (reservedId(withDefaultStatus(stored), releases) !== undefined) return undefined;
  return withMetadata(stored, { annotations: { ...stored.metadata.annotations, [RESERVATION]: id } });
}

/** Starts a Release back to what this one replaced. It has no steps: that version has run in full already. */
export function rollBack(
  release: Release,
  command: Received<ReleaseCommand>,
  releases: readonly StoredRelease[],
  live: LiveTarget,
): CommandResult<Release> {
  // An earlier delivery of this command made the Release, and failed before it could record that.
  if (hasStarted(release, command.id, releases))
    return applied(release, `started Release ${rollbackName(release, command.id)}`);
  const plan = planRollback(release, { force: command.force, byTarget: command.target !== undefined }, releases, live);
  if (plan.result !== "applied") return (plan.result === "ignored" ? ignored : refused)(release, plan.detail);
  checkNotOvertaken(command, releases);
  // The loser of a race makes the winner's Release too: only one create succeeds, and the winner may have crashed.
  const id = reservedId(release, releases) ?? command.id;
  const name = rollbackName(release, id);
  const made = newRelease({ namespace: release.metadata.namespace, name }, plan.spec, { ...command, id });
  const annotations = { ...made.metadata.annotations, [BASE_ANNOTATION]: plan.base.join() };
  const outcome =
    id === command.id
      ? applied(release, `${plan.detail}; started Release ${name}`)
      : ignored(release, describeUnderWay(name, release));
  return { ...outcome, effects: [{ verb: "start", object: withMetadata(made, { annotations }) }] };
}

function hasStarted(release: Release, id: string, releases: readonly StoredRelease[]): boolean {
  return releases.some(({ metadata }) => metadata.name === rollbackName(release, id));
}

/** A reservation lapses once its command has made its Release, or has been answered. */
function reservedId(release: Release, releases: readonly StoredRelease[]): string | undefined {
  const id = release.metadata.annotations?.[RESERVATION];
  return id === undefined || hasSeen(release, id) || hasStarted(release, id, releases) ? undefined : id;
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
