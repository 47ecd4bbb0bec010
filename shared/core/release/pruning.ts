import { type KubeObject, withMetadata } from "../kubernetes/objects.ts";
import { byAge, isRepeat, latestOf, newestOf, originOf } from "../model/origin.ts";
import { fingerprint, type OwnRecord } from "../model/record.ts";
import { isFinal, type StoredRelease, withoutPolicySettings } from "../model/release.ts";
import { versionDigest } from "./versions.ts";

const HISTORY_LIMIT = 10;

/** On a target's newest Release: `<fingerprint>.<phase>[.<version>]` for each one that was pruned, oldest first. */
const PRUNED_ANNOTATION = "baton.dev/pruned";
const MAX_REMEMBERED = 1000;

/** A Release that Baton named is in nobody's Git, so it is never applied again and need not be remembered. */
const DERIVED_NAME = /-(release|edit|rollback|campaign)-[0-9a-f]{8}$/;

export interface Pruning {
  readonly obsolete: readonly StoredRelease[];
  /** Remembers the obsolete ones, so write it before deleting them. The same object if it has nothing to add. */
  readonly keeper?: StoredRelease;
}

/** Of one target's Releases, the finished ones that are too old to keep. The latest is never among them. */
export function prunable(releases: readonly StoredRelease[], limit: number = HISTORY_LIMIT): StoredRelease[] {
  // Whatever applied a pruned Release again would do so after every pruning.
  const isReapplied = (each: StoredRelease): boolean => isRepeat(each) && originOf(each).id === each.metadata.uid;
  const finished = releases
    .filter((each) => isFinal(each) && !isReapplied(each))
    .sort((a, b) => Number(isRepeat(b)) - Number(isRepeat(a)) || byAge(a, b));
  const latest = latestOf(releases);
  return finished.slice(0, Math.max(0, finished.length - limit)).filter((release) => release !== latest);
}

/** Which Releases go, and the one that remembers them. One that has unpublished events stays until they are out. */
export function prune(releases: readonly StoredRelease[], limit?: number): Pruning {
  const obsolete = prunable(releases, limit).filter(({ status }) => !status?.outbox);
  const kept = releases.filter((each) => !obsolete.includes(each) && !each.metadata.deletionTimestamp);
  const keeper = latestOf(kept) ?? newestOf(kept);
  if (!keeper) return { obsolete: [] };
  const own = obsolete.filter((each) => !DERIVED_NAME.test(each.metadata.name) && !isRepeat(each)).map(entryOf);
  const entries = [...new Set([...releases.toSorted(byAge).flatMap(entriesOn), ...own])].slice(-MAX_REMEMBERED);
  const known = new Set(entriesOn(keeper));
  if (obsolete.length === 0 || entries.every((entry) => known.has(entry))) return { obsolete, keeper };
  const annotations = { ...keeper.metadata.annotations, [PRUNED_ANNOTATION]: entries.join(" ") };
  return { obsolete, keeper: withMetadata(keeper, { annotations }) };
}

/** What the target's other Releases remember of one with this name and spec that was pruned. */
export function prunedOriginal(release: StoredRelease, releases: readonly StoredRelease[]): OwnRecord | undefined {
  const entries = releases.flatMap(entriesOn);
  const of = entries.length > 0 && fingerprint(withoutPolicySettings(release));
  const [found, phase, shipped] = entries.findLast((entry) => entry.startsWith(`${of}.`))?.split(".") ?? [];
  return found ? { of: found, phase: phase as OwnRecord["phase"], shipped, repeat: true } : undefined;
}

function entriesOn({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[PRUNED_ANNOTATION]?.split(" ") ?? [];
}

function entryOf(release: StoredRelease): string {
  const { phase, templates } = release.status ?? {};
  const shipped = phase === "Succeeded" && templates ? [versionDigest(release, templates.next)] : [];
  return [fingerprint(release), phase, ...shipped].join(".");
}
