import { MINUTE } from "../../../shared/contract/duration.ts";
import {
  type Campaign,
  type StoredCampaign,
  withDefaultCampaignStatus,
} from "../../../shared/core/campaign/campaign.ts";
import type { KubeObject } from "../../../shared/core/kubernetes/objects.ts";
import { withDefaultStatus } from "../../../shared/core/model/origin.ts";
import { isFinal, type Reconciled, type Release, type StoredRelease } from "../../../shared/core/model/release.ts";
import { EXIT, type ExitCode, exitCodeOf, Stop } from "../../exit.ts";
import { campaignLine, campaignView } from "../../output/campaign.ts";
import { type Format, printData } from "../../output/data.ts";
import { openProgress } from "../../output/progress.ts";
import { releaseLine, releaseView, shownPhase } from "../../output/release.ts";
import { type Paint, type Stream, say, type Terminal } from "../../output/terminal.ts";
import { whyUnshowable } from "../../output/unreadable.ts";
import { type Patience, pollUntil } from "./waiting.ts";

export interface Following<Stored, T> extends Patience {
  /** Undefined while the object does not exist. */
  readonly read: () => Promise<Stored | undefined>;
  readonly name: string;
  /** Default: until it is final. */
  readonly until?: (object: T) => boolean;
  /** Where progress goes. Default: stderr. */
  readonly stream?: Stream;
}

/** How long a Release may take to appear, when no time-out says otherwise. */
export const APPEARING = MINUTE;

/** How one kind of object is shown. */
interface Telling<Stored, T> {
  readonly kind: string;
  readonly withDefaultStatus: (stored: Stored) => T;
  readonly view: (object: T, paint: Paint) => string[];
  readonly line: (object: T) => string;
}

/** Shows a Release's progress until it gets where it should. */
export function follow(terminal: Terminal, following: Following<StoredRelease, Release>): Promise<Release> {
  const view = (release: Release, paint: Paint): string[] => releaseView(release, Date.now(), paint);
  return followAs(terminal, following, { kind: "Release", withDefaultStatus, view, line: releaseLine });
}

export function followCampaign(terminal: Terminal, following: Following<StoredCampaign, Campaign>): Promise<Campaign> {
  return followAs(terminal, following, {
    kind: "Campaign",
    withDefaultStatus: withDefaultCampaignStatus,
    view: campaignView,
    line: campaignLine,
  });
}

async function followAs<Stored extends KubeObject, T extends Reconciled>(
  terminal: Terminal,
  following: Following<Stored, T>,
  { kind, withDefaultStatus, view, line }: Telling<Stored, T>,
): Promise<T> {
  const { read, name, until = isFinal, stream = terminal.stderr, timeout } = following;
  const progress = openProgress(stream, terminal.env);
  const began = Date.now();
  let uid: string | undefined;
  try {
    return await pollUntil(terminal, { ...following, warn: progress.note }, async () => {
      const stored = await read();
      if (uid !== undefined && stored?.metadata.uid !== uid)
        throw new Stop(EXIT.aborted, `${kind} ${name} was deleted, which aborts it`);
      if (!stored && timeout === undefined && Date.now() - began > APPEARING) {
        throw new Stop(
          EXIT.couldNotAct,
          `${kind} ${name} has not appeared. Is an engine running? A refused START is in: baton dlq list`,
        );
      }
      if (!stored) return undefined;
      uid = stored.metadata.uid;
      const object = withDefaultStatus(stored);
      try {
        progress.show((paint) => view(object, paint), line(object));
      } catch (error) {
        // Only a view needs the whole status, and an abort from here must go on without one.
        progress.note(whyUnshowable(stored, error));
      }
      return isFinal(object) || until(object) ? object : undefined;
    });
  } finally {
    progress.close();
  }
}

/** Prints the result, and gives the exit code that it earns. */
export function report({ stdout }: Terminal, release: Release | Campaign, format?: Format): ExitCode {
  const { metadata, status } = release;
  if (format) printData(stdout, format, release);
  else say(stdout, `${metadata.name} ${shownPhase(status)}: ${status.message}`);
  return exitCodeOf(status);
}
