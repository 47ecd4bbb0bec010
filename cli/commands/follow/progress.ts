import { MINUTE } from "../../../shared/contract/duration.ts";
import { sentences } from "../../../shared/contract/problems.ts";
import { isFinal } from "../../../shared/core/model/release.ts";
import { noEngineWarning } from "../../../shared/core/release/status/liveness.ts";
import type { Inspector } from "../../../shared/engine/inspect/inspector.ts";
import type { ResultOptions } from "../../command.ts";
import { EXIT, type ExitCode, exitCodeOf, Stop } from "../../exit.ts";
import { getResource } from "../../input/subject.ts";
import { campaignLine, campaignView } from "../../output/campaign.ts";
import { type Format, printData } from "../../output/data.ts";
import { openProgress } from "../../output/progress.ts";
import { releaseLine, releaseView, shownPhase } from "../../output/release.ts";
import { type Paint, painter, type Stream, say, show, type Terminal } from "../../output/terminal.ts";
import { whyUnshowable } from "../../output/unreadable.ts";
import {
  type Defaulted,
  isCampaign,
  type Resource,
  type ResourceRef,
  type StoredResource,
  withDefaults,
} from "../../resource.ts";
import { type PollOptions, pollUntil } from "./poll.ts";

export interface FollowOptions<Stored> extends PollOptions, Pick<ResourceRef, "kind" | "name"> {
  /** Undefined while the object does not exist. */
  readonly read: () => Promise<Stored | undefined>;
  readonly until?: (object: Defaulted<Stored>) => boolean;
  /** Where progress goes. Default: stderr. */
  readonly stream?: Stream;
}

/** How long a Release may take to appear, when no time-out says otherwise. */
export const CREATION_TIMEOUT = MINUTE;

/** Shows a resource's progress until it is final, or `until` holds. */
export async function follow<Stored extends StoredResource>(
  terminal: Terminal,
  following: FollowOptions<Stored>,
): Promise<Defaulted<Stored>> {
  const { read, kind, name, until, stream = terminal.stderr, timeout } = following;
  const progress = openProgress(stream, terminal.env);
  const began = Date.now();
  let uid: string | undefined;
  try {
    return await pollUntil(terminal, { ...following, warn: progress.note }, async () => {
      const stored = await read();
      if (uid !== undefined && stored?.metadata.uid !== uid)
        throw new Stop(EXIT.aborted, `${kind} ${name} was deleted, which aborts it`);
      if (!stored && timeout === undefined && Date.now() - began > CREATION_TIMEOUT) {
        throw new Stop(
          EXIT.couldNotAct,
          `${kind} ${name} has not appeared. Is an engine running? A refused START is in: baton dlq list`,
        );
      }
      if (!stored) return undefined;
      uid = stored.metadata.uid;
      const object = withDefaults(stored);
      try {
        progress.show((paint) => resourceView(object, paint), resourceLine(object));
      } catch (error) {
        // Only a view needs the whole status, and an abort from here must go on without one.
        progress.note(whyUnshowable(stored, error));
      }
      return isFinal(object) || until?.(object) ? object : undefined;
    });
  } finally {
    progress.close();
  }
}

/** Prints the result, and gives the exit code for the resource's phase. */
export function report({ stdout }: Terminal, object: Resource, format?: Format): ExitCode {
  const { metadata, status } = object;
  if (format) printData(stdout, format, object);
  else say(stdout, `${metadata.name} ${shownPhase(status)}: ${status.message}`);
  return exitCodeOf(status);
}

/** Like `report`. A Campaign's grid, which a terminal has shown all along, is first printed once for a log. */
export function reportWithGrid(terminal: Terminal, object: Resource, format?: Format): ExitCode {
  const { stderr, env } = terminal;
  if (isCampaign(object) && !stderr.isTTY) show(stderr, campaignView(object, painter(stderr, env)));
  return report(terminal, object, format);
}

/** Follows a resource that an engine reconciles to its end, and reports the result. */
export async function waitFor(
  terminal: Terminal,
  inspector: Inspector,
  ref: ResourceRef,
  { timeout, output }: ResultOptions,
  state = "has no verdict yet",
): Promise<ExitCode> {
  const following = { ...ref, timeout, hint: `${ref.kind} ${ref.name} ${state}.` };
  const object = await follow(terminal, { ...following, read: () => getResource(inspector, ref) });
  return reportWithGrid(terminal, object, output);
}

export function resourceView(object: Resource, paint: Paint): string[] {
  return isCampaign(object) ? campaignView(object, paint) : releaseView(object, Date.now(), paint);
}

/** For a log, which has no view to show that no engine is at work. */
export function resourceLine(object: Resource): string {
  return sentences(
    isCampaign(object) ? campaignLine(object) : releaseLine(object),
    noEngineWarning(object, Date.now()),
  );
}
