import type { Inspector, Listing } from "../../shared/engine/inspect/inspector.ts";
import { getResource } from "../input/subject.ts";
import type { StoredResource } from "../resource.ts";
import type { Address } from "./api.ts";
import { isChosen } from "./reading.ts";

/** Enough for a few tabs. */
const MAX_KEPT = 20;

interface Fetched {
  /** Of the listed object for which it was fetched. */
  readonly version?: string;
  whole?: StoredResource;
  pending?: Promise<void>;
}

/**
 * Gives the chosen object of a listing the history and templates that the `inspect` function leaves out of lists.
 * They are fetched again only when the object has changed, and `patience` bounds the wait for them.
 */
export function wholeChosen(
  inspector: Inspector,
  patience: (work: Promise<void>) => Promise<unknown>,
): (listing: Listing, chosen: Partial<Address> | undefined) => Promise<Listing> {
  const kept = new Map<string, Fetched>();
  const fetch = ({ kind, metadata }: StoredResource): Fetched => {
    const { namespace, name, uid, resourceVersion: version } = metadata;
    const known = kept.get(uid);
    if (known && (known.pending || known.version === version)) return known;
    const fetched: Fetched = { version, whole: known?.whole };
    fetched.pending = getResource(inspector, { kind: kind as Address["kind"], namespace, name })
      .then((whole) => void Object.assign(fetched, { whole }))
      // The listing tells of a cluster that fails, and the object's next change brings another try.
      .catch(() => {})
      .finally(() => void Object.assign(fetched, { pending: undefined }));
    if (kept.size >= MAX_KEPT) kept.clear();
    kept.set(uid, fetched);
    return fetched;
  };
  const complete = async <T extends StoredResource>(
    all: readonly T[],
    chosen?: Partial<Address>,
  ): Promise<readonly T[]> => {
    const listed = all.find((each) => isChosen(each, chosen));
    if (listed?.status?.history?.length !== 0) return all;
    const fetched = fetch(listed);
    if (fetched.pending) await patience(fetched.pending);
    const { history = [], templates }: { history?: unknown[]; templates?: unknown } = fetched.whole?.status ?? {};
    return all.with(all.indexOf(listed), { ...listed, status: { ...listed.status, history, templates } });
  };
  return async ({ releases, campaigns }, chosen) => ({
    releases: await complete(releases, chosen),
    campaigns: await complete(campaigns, chosen),
  });
}
