import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import type { App } from "../scenarios/app.ts";
import { NAME } from "../scenarios/manifests.ts";
import { addressOf } from "../scenarios/specs.ts";
import type { Actor, Cast } from "./actor.ts";
import { createRelease, startRelease } from "./developer.ts";
import { deleteRelease } from "./outsider.ts";

/** Backs Releases up and restores them, or keeps them in Git and applies again whichever the sweep prunes. */
export const archivist: Actor = (cast) => {
  if (cast.random.chance(0.15)) cast.sometime(() => backUp(cast));
  if (cast.random.chance(0.1)) keepInGit(cast);
};

/** Saves a Release at any moment, and some time later deletes it and brings the saved one back. */
function backUp({ sim, app, random }: Cast): void {
  const saved = random.pick<StoredRelease | undefined>(app.releases.filter(({ status }) => status?.lastObservedAt));
  if (!saved || saved.metadata.deletionTimestamp) return;
  const attempt = (): void => {
    const live = app.releases.find(({ metadata }) => metadata.name === saved.metadata.name);
    if (!live) return void (restore(app, saved) && sim.count("outside acts/Release restored"));
    if (!live.metadata.deletionTimestamp) deleteRelease(app, live);
    sim.time.after(5 * SECOND, attempt);
  };
  sim.time.after(random.spread(10, MINUTE), attempt);
}

/** A backup has the spec, the labels and the annotations. */
export function restore(app: App, { apiVersion, kind, metadata, spec }: StoredRelease): boolean {
  const { name, labels, annotations } = metadata;
  return noteCopy(app, name, app.create({ apiVersion, kind, metadata: { name, labels, annotations }, spec }));
}

function noteCopy(app: App, name: string, created: boolean): boolean {
  if (created) app.copies.add(app.get("Release", name)?.metadata.uid ?? "");
  return created;
}

function keepInGit(cast: Cast): void {
  const { sim, app, random, sometime } = cast;
  sim.count("scenarios/with Releases in Git");
  const policy = { apiVersion: KINDS.ReleasePolicy.apiVersion, kind: "ReleasePolicy", metadata: { name: NAME } };
  const spec = { target: addressOf(app.shape).target, historyLimit: 1 };
  if (!app.get("ReleasePolicy", NAME)) app.create({ ...policy, spec });
  sometime(() => startRelease(cast));
  sim.changeListeners.push(({ object, after, by, entry }) => {
    if (object.kind !== "Release" || after || by?.trigger !== "sweep" || entry?.app !== app) return;
    const { metadata, spec } = object as StoredRelease;
    if (!metadata.name.startsWith("to-")) return;
    sim.time.after(random.spread(10, 30 * SECOND), () => {
      sim.count("outside acts/pruned Release applied again");
      const created = createRelease(app, metadata.name, spec);
      // Exception: whoever deletes a Release deletes what it remembers of the pruned ones.
      if (!app.meddledSince(0, "history")) noteCopy(app, metadata.name, created);
    });
  });
}
