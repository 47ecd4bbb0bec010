import { OWNER_LABEL } from "../kubernetes/names.ts";
import { type KubeObject, type Labels, withMetadata } from "../kubernetes/objects.ts";
import { pick } from "../kubernetes/values.ts";

/*
 * Marks are labels. A Deployment's annotations are copied to its ReplicaSets, where they would outlive the Release
 * and come back with `kubectl rollout undo`; labels are not, and the sweep can select by them.
 */

/** On every marked object: what Baton is holding it to. The admission guard reads it. */
export const HOLD_LABEL = "baton.dev/hold";

/** On a target that Baton paused: the digests of the templates that it may be unpaused on, joined by dots. */
export const UNPAUSE_LABEL = "baton.dev/unpause-on";

/** Written by admission on a marked route or budget: the owner's own version of the fields that a Release changes. */
export const APPLIED_ANNOTATION = "baton.dev/applied";

export const FIELD_MANAGER = "baton";

/** One label for each owner, since Releases of different Services may share a route. */
const MARK_PREFIX = "mark.baton.dev/";

export type MarkState =
  | "paused"
  | "adopting"
  | "promoted"
  | "reverting"
  | "returned"
  | "stable"
  | "canary"
  | "open"
  | "route"
  | "budget"
  | "copy";

export interface Mark {
  readonly owner: string;
  readonly epoch: number;
  readonly hold: MarkState;
  /** What was written with the mark. An object that has the right mark and the wrong content has drifted. */
  readonly detail?: string;
}

export function markLabel(owner: string): string {
  return MARK_PREFIX + owner;
}

export function markValue({ epoch, hold, detail }: Mark): string {
  return detail === undefined ? `${epoch}.${hold}` : `${epoch}.${hold}.${detail}`;
}

export function markOn(object: KubeObject, owner: string): string | undefined {
  return object.metadata.labels?.[markLabel(owner)];
}

export function markStateOn(object: KubeObject, owner: string): MarkState | undefined {
  return markOn(object, owner)?.split(".")[1] as MarkState | undefined;
}

export function markOwners({ metadata }: KubeObject): string[] {
  const keys = Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(MARK_PREFIX));
  return keys.map((key) => key.slice(MARK_PREFIX.length));
}

export function isMarkedByOther(object: KubeObject, owner: string): boolean {
  return markOn(object, owner) === undefined && markOwners(object).length > 0;
}

export function isBatonsOwn(object: KubeObject): boolean {
  return object.metadata.labels?.[OWNER_LABEL] !== undefined;
}

export function marked<T extends KubeObject>(object: T, mark: Mark, more?: Labels): T {
  const labels = {
    ...object.metadata.labels,
    ...more,
    [HOLD_LABEL]: mark.hold,
    [markLabel(mark.owner)]: markValue(mark),
  };
  return withMetadata(object, { labels });
}

/**
 * The object without the owner's mark, and without Baton's managedFields once no mark is left. This must be a write
 * that only removes: changing any value would make Baton its manager again.
 */
export function unmarked<T extends KubeObject>(object: T, owner: string): T {
  const shared = markOwners(object).some((other) => other !== owner);
  const gone = shared ? [markLabel(owner)] : [markLabel(owner), HOLD_LABEL, UNPAUSE_LABEL, APPLIED_ANNOTATION];
  const labels = pick(object.metadata.labels, (key) => !gone.includes(key));
  const annotations = pick(object.metadata.annotations, (key) => !gone.includes(key));
  const clean = withMetadata(object, { labels, annotations });
  return shared ? clean : unmanaged(clean);
}

export function unmanaged<T extends KubeObject>(object: T): T {
  const { managedFields = [] } = object.metadata;
  const others = managedFields.filter(({ manager }) => manager !== FIELD_MANAGER);
  // Clearing the list would stop the API server from tracking the object at all, so a sole entry stays.
  if (others.length === managedFields.length || others.length === 0) return object;
  return withMetadata(object, { managedFields: others });
}

/** Who wrote to the object last, other than Baton and the controllers that write its status. */
export function lastWriter(object: KubeObject): string {
  const writers = (object.metadata.managedFields ?? []).filter(
    ({ manager, subresource }) => manager !== FIELD_MANAGER && subresource !== "status",
  );
  return writers.sort((a, b) => (a.time ?? "").localeCompare(b.time ?? "")).at(-1)?.manager ?? "an unknown writer";
}

/** Whether a server-side apply that changes this field would conflict with Baton. */
export function managesField({ metadata }: KubeObject, field: string): boolean {
  const entries = metadata.managedFields?.filter(({ manager }) => manager === FIELD_MANAGER) ?? [];
  return entries.some(({ fieldsV1 = {} }) => JSON.stringify(fieldsV1).includes(`"f:${field}"`));
}
