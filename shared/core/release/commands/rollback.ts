import { BadInput } from "../../../contract/problems.ts";
import type { Received, ReleaseCommand } from "../../../contract/requests.ts";
import { derivedReleaseName } from "../../kubernetes/names.ts";
import { type KubeObject, nameOf, withMetadata } from "../../kubernetes/objects.ts";
import { act } from "../../model/decision.ts";
import type { LiveTarget, Target } from "../../model/observed.ts";
import { newRelease } from "../../model/origin.ts";
import type { Release, StoredRelease } from "../../model/release.ts";
import { driverOf, shortRef } from "../../targets/index.ts";
import { contentDigest, planRollback } from "./rollback-plan.ts";
import { checkNotOvertaken } from "./start.ts";
import { applied, type CommandResult, ignored, refused } from "./verdict.ts";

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
): CommandResult {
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
  return applied(act(release, [{ verb: "start", object }]), `${plan.detail}; ${started}`);
}

/** Throws BadInput if the target of a rollback was edited after its command was judged. Any other Release passes. */
export function checkRollbackBase(release: KubeObject & Pick<StoredRelease, "spec">, target: Target | undefined): void {
  const base = release.metadata.annotations?.[BASE_ANNOTATION];
  if (
    base === undefined ||
    !target ||
    base.split(",").includes(contentDigest(release, driverOf(release).heldVersion(target)))
  )
    return;
  const subject = `${shortRef(release)} -n ${target.metadata.namespace}`;
  throw new BadInput(
    `${nameOf(target)} was edited after the ROLLBACK was accepted, and going back would discard that edit; see it with: baton rollback ${subject} --dry-run`,
  );
}
