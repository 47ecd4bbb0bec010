// What `kubectl describe` is to tell of a turn or a command.

import type { BatonEvent } from "../../../contract/events.ts";
import { describeImages } from "../../model/images.ts";
import { currentStep, isAborting, isPromoting, type Release } from "../../model/release.ts";
import { appliedCommands, type Narrated } from "./events.ts";
import { troubleOf } from "./trouble.ts";

/** One thing that has happened. Of those with the same attempt, step, reason and key, only the first is told. */
export interface Happening {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly key?: string;
  readonly message: string;
}

/** Everything else is bounded by the spec's steps and metrics. */
const MAX_COMMANDS = 50;

/** In the order in which they happened. `after` still has the turn's events in its outbox. */
export function storyOf(before: Narrated, after: Narrated): Happening[] {
  const known = new Set(before.status.outbox?.map(({ id }) => id));
  const events = (after.status.outbox ?? []).filter(({ id }) => !known.has(id));
  const { ending } = after.status;
  return [
    ...commands(before, after),
    ...(after.kind === "Release" ? releaseStory(before as Release, after as Release) : []),
    ...(ending?.phase === "Aborted" && !isAborting(before) ? [warning("Aborting", ending.reason)] : []),
    ...events.map((event) => fromEvent(event, after)),
  ];
}

function commands(before: Narrated, after: Narrated): Happening[] {
  const known = new Set(appliedCommands(before).map(({ id }) => id));
  return appliedCommands(after)
    .slice(0, MAX_COMMANDS)
    .filter(({ id }) => !known.has(id))
    .map(({ id, action, actor, reason }) => ({ ...normal("Command", `${action}${byline(actor, reason)}`), key: id }));
}

function releaseStory(before: Release, after: Release): Happening[] {
  const known = new Set(failedMetrics(before).map(({ key }) => key));
  const trouble = troubleOf(after);
  // A stall has an event of its own, and a metric is told of once it has failed.
  const troubled = trouble && trouble !== troubleOf(before) && trouble !== "Stalled" && trouble !== "MetricFailing";
  return [
    ...failedMetrics(after).filter(({ key }) => !known.has(key)),
    ...(troubled ? [warning(trouble, after.status.message)] : []),
    ...(isPromoting(after) && !isPromoting(before) ? [normal("Promoting", after.status.message)] : []),
  ];
}

/** Those of the present attempt, whether their analysis still runs or has moved to the history. */
function failedMetrics({ status }: Release): Happening[] {
  const over = status.history
    .filter((entry) => entry.type === "analysis")
    .filter((each) => each.attempt === status.attempt);
  return [...over, status.analysis, status.background].flatMap((run) =>
    (run?.metrics ?? [])
      .filter(({ verdict }) => verdict === "failed")
      .map(({ name, dryRun, detail }) => ({
        ...warning("MetricFailed", `Metric ${name}${dryRun ? " (dry run)" : ""} failed: ${detail}`),
        key: `${run?.step}/${name}`,
      })),
  );
}

function fromEvent(event: BatonEvent, after: Narrated): Happening {
  const { message, images = [], rollback, actor, reason, pauseReasons } = event;
  const change = describeImages(images) || (rollback ? "to the earlier version" : "a new version");
  const started = actor || reason ? `, started${byline(actor, reason)}` : "";
  const count = event.progress?.replace("/", " of ");
  switch (event.type) {
    case "started":
      return normal("Started", `${rollback ? "Rolling back" : "Releasing"} ${change}${started}`);
    case "step":
      return after.kind === "Release"
        ? normal("Step", `Step ${count}: ${currentStep(after as Release)?.description}`)
        : normal("Wave", `Wave ${count} has started`);
    case "paused":
      return {
        ...normal("Paused", message),
        key: `${pauseReasons}/${appliedCommands(after).slice(0, MAX_COMMANDS).length}`,
      };
    case "stalled":
      return warning("Stalled", message);
    case "promoted":
      return normal("Promoted", message);
    case "aborted":
      return event.phase === "Superseded" ? normal("Superseded", message) : warning("Aborted", message);
    case "refused":
      return warning("Failed", message);
  }
}

function byline(actor: string | undefined, reason: string | undefined): string {
  return ` by ${actor || "request"}${reason ? `: ${reason}` : ""}`;
}

function normal(reason: string, message: string): Happening {
  return { type: "Normal", reason, message };
}

function warning(reason: string, message: string): Happening {
  return { type: "Warning", reason, message };
}
