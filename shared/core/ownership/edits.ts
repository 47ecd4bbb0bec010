import type { KubeObject } from "../kubernetes/objects.ts";
import { same } from "../kubernetes/values.ts";
import type { Effect } from "../model/decision.ts";
import type { Release } from "../model/release.ts";
import { isMarkedByOther, type Mark, type MarkState, marked, markOn } from "./marks.ts";

/** An object that is not as the Release wants it. */
export interface Edit {
  readonly before?: KubeObject;
  readonly after: KubeObject;
  /** Someone who undoes it does the Release no harm, so that does not count as drift. */
  readonly quiet?: boolean;
  /** It is made even if the object's status has changed meanwhile, which a controller is busy writing. */
  readonly rebases?: boolean;
  /** It does not wait for the independent edits beside it. */
  readonly independent?: boolean;
  /** It makes again what someone has deleted, which counts as drift. */
  readonly remakes?: boolean;
  /** The object is to go: a pod that its controller makes again from another template, or a rejected ReplicaSet. */
  readonly removal?: "evict" | "delete" | "discard";
}

export function markOf({ metadata, status }: Release, hold: MarkState, detail?: string): Mark {
  return { owner: metadata.uid, epoch: status.epoch, hold, detail };
}

export function edit(before: KubeObject | undefined, after: KubeObject): Edit[] {
  return same(before, after) ? [] : [{ before, after }];
}

/** An edit to one of the user's objects. What another Release holds is never touched. */
export function markedEdit<T extends KubeObject>(before: T, after: T, mark: Mark): Edit[] {
  return isMarkedByOther(before, mark.owner) ? [] : edit(before, marked(after, mark));
}

/** Baton changes an object and its mark in one write, so any other difference is someone else's doing. */
export function isDrift({ before, after, quiet, remakes, removal }: Edit, owner: string): boolean {
  if (remakes || removal) return !removal;
  const found = before && markOn(before, owner);
  return !quiet && before !== undefined && (found === undefined || found === markOn(after, owner));
}

export function effectsOf(edits: readonly Edit[]): Effect[] {
  return edits.map(({ before, after: object, rebases, independent, removal }): Effect => {
    if (removal) return { verb: removal, object };
    if (before && rebases) return { verb: "rebase", object, base: before };
    return { verb: before ? "update" : "create", object, ...(independent && { independent }) };
  });
}
