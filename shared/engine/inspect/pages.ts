// A function's reply stops at 6 MB, so a list leaves out what is large, and comes in pages.

import type { StoredCampaign } from "../../core/campaign/campaign.ts";
import { jsonBytes } from "../../core/kubernetes/values.ts";
import { imageChanges } from "../../core/model/images.ts";
import type { StoredRelease } from "../../core/model/release.ts";
import { isReadable } from "./replacements.ts";

type Stored = StoredRelease | StoredCampaign;

export interface Page<T> {
  readonly items: T[];
  readonly next?: string;
}

/** Leaves room for the placeholders of `env` values, which may be longer than the values. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** The items that follow `after`. It is a name and not a position, so that a list that changes meanwhile skips nothing. */
export function pageOf<T extends Stored>(all: readonly T[], after = ""): Page<T> {
  const keyed = all.map((item) => ({ item, key: `${item.kind}/${item.metadata.namespace}/${item.metadata.name}` }));
  const rest = keyed.filter(({ key }) => key > after).sort((a, b) => (a.key < b.key ? -1 : 1));
  let bytes = 0;
  const end = rest.findIndex(({ item }, index) => {
    bytes += jsonBytes(item);
    return index > 0 && bytes > MAX_PAGE_BYTES;
  });
  const items = (end < 0 ? rest : rest.slice(0, end)).map(({ item }) => item);
  return { items, next: rest[end - 1]?.key };
}

/** Without its history and templates. A Release keeps its images, which lists show and search. */
export function summary<T extends Stored>(object: T): T {
  const { metadata, status } = object;
  const orders = { ...status?.orders, seen: undefined };
  const short = status && { ...status, history: [], templates: undefined, orders, outbox: undefined };
  const release = object.kind === "Release" ? (object as StoredRelease) : undefined;
  const images = release && isReadable(release) ? imageChanges(release) : undefined;
  return { ...object, metadata: { ...metadata, managedFields: undefined }, status: short, images };
}
