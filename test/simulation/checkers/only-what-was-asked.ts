import { SECOND } from "../../../shared/contract/duration.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import type { Deployment, ReplicaSet } from "../../model/kinds.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import { type Change, type Entry, newVersionOf } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { versionOf } from "../scenarios/manifests.ts";
import type { Checker, Simulation } from "../simulation.ts";
import { runningVersions, stableVersions } from "./rollouts.ts";

export function onlyWhatWasAsked(sim: Simulation): Checker {
  /** The Release that last held each target, and when the hop that recorded its claim began. */
  const holders = new Map<App, { readonly entry: Entry; readonly since: number }>();

  function onRelease(change: Change): string | undefined {
    const { app, entry, before, by } = change;
    if (!entry || !by) return undefined;
    if (!before) return changeDropped(change) ?? rolledBackTooFar(change);
    const { claim, templates } = entry.release.status ?? {};
    if (!claim || (before as StoredRelease).status?.claim) return undefined;
    const earlier = holders.get(app);
    holders.set(app, { entry, since: by.startedAt });
    const resumed = entry.arrivals.some(({ request }) => request.action === "RESUME");
    if (app.copies.has(entry.release.metadata.uid) && !resumed)
      return "a copy of an earlier Release claimed the target";
    const stable = versionOf(templates?.stable) ?? "";
    const changed = app.meddledSince(by.startedAt, "template", "traffic", "marks", "deletion", "scale", "namespace");
    // Exception: another Release has had the target since this hop looked. The claim is checked again before it marks anything.
    const overtaken = earlier !== undefined && earlier.entry !== entry && earlier.since > by.startedAt;
    // Exception: so it is if pods were made again, by hand or by the owner's own rollout, which changes what serves.
    const isNew = ({ metadata }: KubeObject): boolean => Date.parse(metadata.creationTimestamp ?? "") > by.startedAt;
    const remade = app.shape.inPlace && (app.meddledSince(by.startedAt, "pods") || app.list("Pod").some(isNew));
    return changed || overtaken || remade || stableVersions(app).includes(stable)
      ? undefined
      : `${stable} was taken for stable, and did not serve`;
  }

  /** A restart leaves the version as it is, so nothing in it conflicts with a change of version. */
  function changeDropped({ app, object, by }: Change): string | undefined {
    const superseded = sim.ledger.find(app, by?.message.uid);
    const { spec, status } = superseded?.release ?? {};
    if (by?.trigger !== "release-deployment" || !superseded || !spec?.change?.images) return undefined;
    const { stable, held = stable } = status?.templates ?? {};
    const restarted = versionOf(app.target) === versionOf(held) && !app.meddledSince(by.startedAt, "template");
    return restarted && !(object as StoredRelease).spec.change
      ? `the successor dropped ${newVersionOf(superseded)}`
      : undefined;
  }

  /** No simulated ROLLBACK is forced, so each may take away only the version of a Release that is not itself a rollback. */
  function rolledBackTooFar({ app, object, by }: Change): string | undefined {
    if (by?.trigger !== "requests" || !object.metadata.name.includes("-rollback-")) return undefined;
    const wanted = versionOf((object as StoredRelease).spec.change?.patch);
    const running = runningVersions(app);
    const undoable = sim.ledger.entries.some((each) => {
      const { metadata, status } = each.release;
      const replaced = each.app === app && versionOf(status?.templates?.stable) === wanted;
      return replaced && !metadata.name.includes("-rollback-") && running.includes(newVersionOf(each) ?? "");
    });
    const moved = app.meddledSince(by.startedAt, "template", "traffic", "marks", "deletion", "scale", "namespace");
    const raced = app.releases.some(
      ({ status }) => status?.claim?.promoting && Date.parse(status.stageSince) > by.startedAt - SECOND,
    );
    return undoable || moved || raced || running.includes(wanted ?? "")
      ? undefined
      : `a rollback to ${wanted} discards ${running}`;
  }

  /** Kubernetes itself chooses which ReplicaSet a paused Deployment starts, and which it deletes. */
  function onReplicaSet({ app, actor, object, before, after }: Change): string | undefined {
    const { entry, since = 0 } = holders.get(app) ?? {};
    const { claim, templates, ending, stage } = entry?.release.status ?? {};
    const target = app.target as Deployment | undefined;
    if (actor !== "deployment" || !target?.spec.paused || !claim?.marked || !templates?.held) return undefined;
    if (object.metadata.ownerReferences?.[0]?.uid !== claim.targetUid) return undefined;
    // Exception: Baton clears the way for stable after an edit, and not in the same write.
    const undone = ending?.phase !== "Succeeded" && /withdraw|drain|remove|unmark|done/.test(stage ?? "");
    if ((claim.promoting && !undone) || app.meddledSince(since, "template", "deletion", "marks")) return undefined;
    const isStable = object.metadata.labels?.["pod-template-hash"] === claim.stableHash;
    if (!after) return isStable ? "stable's ReplicaSet was deleted under a held template" : undefined;
    const starts = (after as ReplicaSet).spec.replicas > 0 && !(before as ReplicaSet | undefined)?.spec.replicas;
    return starts && !isStable ? `${versionOf(after)} was started in place of stable` : undefined;
  }

  return {
    guarantee: "8 only what was asked for ships",
    afterWrite: (change) =>
      change.object.kind === "Release"
        ? onRelease(change)
        : change.object.kind === "ReplicaSet"
          ? onReplicaSet(change)
          : undefined,
  };
}
