import { same } from "../../../../shared/core/kubernetes/values.ts";
import { STABLE_REVISION_LABEL, wasEdited } from "../../../../shared/core/targets/in-place/writes.ts";
import { hasEnded, type StatefulSet } from "../../../model/kinds.ts";
import type { Pod } from "../../../sandbox/objects.ts";
import type { Invocation } from "../../engine/instance.ts";
import type { Change, Entry } from "../../ledger.ts";
import { versionOf } from "../../scenarios/manifests.ts";
import type { Simulation } from "../../simulation.ts";
import { HOLD_PARTITION } from "../admission.ts";
import type { InPlaceApp, Workload } from "../app.ts";

/** What a checker of an in-place run works from. */
export interface Watch {
  readonly sim: Simulation;
  readonly app: InPlaceApp;
  readonly blame: Blame;
}

/** A turn of Baton's that made something happen, at once or through Kubernetes. */
export interface Doing {
  readonly by: Invocation;
  readonly entry?: Entry;
}

/** Kubernetes stops and starts most pods itself. This tells when it did so because of what Baton wrote. */
export class Blame {
  /** The last write of Baton's to the target's template or strategy, unless someone has since let pods loose. */
  steering: Doing | undefined;
  /** The versions that pods ran when Baton last took the target over from someone else. */
  inherited: readonly (string | undefined)[] = [];
  readonly #app: InPlaceApp;
  readonly #vacated = new Map<string, Doing | undefined>();

  constructor(app: InPlaceApp) {
    this.#app = app;
  }

  /** If this write tells one of the target's pods to stop, and Baton is the cause: the turn that is. */
  removal(change: Change): Doing | undefined {
    const { by, entry, actor } = change;
    const pod = this.#stopped(change);
    if (!pod) return undefined;
    if (by) return { by, entry };
    const rolls =
      /^(stateful|daemon)set$/.test(actor) && !hasEnded(pod) && this.#app.slots.includes(this.#app.slotOf(pod));
    return rolls ? this.steering : undefined;
  }

  /** The turn that removed the pod whose place this one takes, if Baton did. */
  vacancy(pod: Pod): Doing | undefined {
    return this.#vacated.get(this.#app.slotOf(pod));
  }

  isOwn({ kind, metadata }: Change["object"]): boolean {
    return kind === "Pod" && metadata.ownerReferences?.[0]?.uid === this.#app.target?.metadata.uid;
  }

  record(change: Change): void {
    const pod = this.#stopped(change);
    if (pod) this.#vacated.set(this.#app.slotOf(pod), this.removal(change));
    if (!this.#app.isTarget(change.object)) return;
    const [was, is] = [change.before?.spec, change.after?.spec] as (Workload["spec"] | undefined)[];
    if (was === is) return;
    if (change.by && (this.#handsBackEdit(change) || this.#handsBackRevert(change) || leavesEditUnheld(change)))
      this.steering = undefined;
    else if (change.by) {
      if (!this.steering) this.inherited = this.#versions();
      this.steering = { by: change.by, entry: change.entry };
    } else if (!staysHeld(was as StatefulSet["spec"], is as StatefulSet["spec"]) || this.#isPastHolding(change))
      this.steering = undefined;
  }

  /** With every pod missing, it is the version that they are about to get back. */
  #versions(): (string | undefined)[] {
    const pods = this.#app.list("Pod").filter((each) => this.isOwn(each));
    return pods.length > 0 ? pods.map(versionOf) : [this.#app.lastServed].filter(Boolean);
  }

  /** Exception: once every pod has run the new version it is current, and a partition that an edit raises holds on it. */
  #isPastHolding({ before, after }: Change): boolean {
    const { stableHash } = this.steering?.entry?.release.status?.claim ?? {};
    const [was, is] = [before, after] as StatefulSet[];
    const edited = !same(was?.spec.template, is.spec.template);
    return stableHash !== undefined && is.status?.currentRevision !== stableHash && edited;
  }

  /** An edit that came after the promotion rolls out by the owner's strategy, as it would have a moment later. */
  #handsBackEdit({ after, entry }: Change): boolean {
    const { ending, templates } = entry?.release.status ?? {};
    return ending?.phase === "Succeeded" && versionOf(after) !== versionOf(templates?.next);
  }

  /** So does stable's template, if its owner has put it back before a claim was complete. */
  #handsBackRevert({ after, entry }: Change): boolean {
    const { ending, claim, templates } = entry?.release.status ?? {};
    return (
      !claim?.marked &&
      /was put back by/.test(ending?.reason ?? "") &&
      versionOf(after) === versionOf(templates?.stable)
    );
  }

  #stopped({ object, before, after }: Change): Pod | undefined {
    const stops = before && !before.metadata.deletionTimestamp && (!after || after.metadata.deletionTimestamp);
    return stops && this.isOwn(object) ? (before as Pod) : undefined;
  }
}

/**
 * Exception: while the new version is current, a missing pod gets either that or the template. The sweep has no status
 * to keep an edit in, so it does not overwrite one.
 */
function leavesEditUnheld({ before, after }: Change): boolean {
  const was = before as StatefulSet | undefined;
  if (was?.kind !== "StatefulSet" || !after || !wasEdited(was) || versionOf(was) !== versionOf(after)) return false;
  const isSwept = Object.values(after.metadata.labels ?? {}).includes("swept.returned");
  return isSwept && was.status?.currentRevision !== was.metadata.labels?.[STABLE_REVISION_LABEL];
}

/** Baton's partition holds any edit, except at 0 replicas, where Kubernetes makes the template current. */
function staysHeld(was: StatefulSet["spec"] | undefined, is: StatefulSet["spec"] | undefined): boolean {
  const holds = is?.updateStrategy.rollingUpdate?.partition === HOLD_PARTITION;
  return holds && Boolean(was?.replicas) && is.replicas > 0 && was?.updateStrategy.type !== "OnDelete";
}
