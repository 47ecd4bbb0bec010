import type { BatonEvent, EventType } from "../../../contract/events.ts";
import type { HistoryEntry } from "../../../contract/history.ts";
import { clip } from "../../../contract/problems.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { originOf } from "../../model/origin.ts";
import { isStepping, type Reconciled, type Release, targetKind, withStatus } from "../../model/release.ts";

/** If events pile up beyond this, the oldest go: the outcome, which is the last, matters most. */
const MAX_OUTBOX = 30;
const MAX_MESSAGE = 700;

export function queued(outbox: readonly BatonEvent[] | undefined, events: readonly BatonEvent[]): BatonEvent[] {
  return [...(outbox ?? []), ...events.map((each) => ({ ...each, message: clip(each.message, MAX_MESSAGE) }))].slice(
    -MAX_OUTBOX,
  );
}

/** Puts the transition's events into the status, so that one write makes both the transition and the duty to tell it. */
export function withEvents(before: Release, after: Release, now: Instant): Release {
  const news = newsOf(before, after);
  if (news.length === 0) return after;
  const { metadata, spec, status } = after;
  const { phase, step, weight, message, baton } = status;
  const events = news.map(
    ({ type, ...told }): BatonEvent => ({
      version: 1,
      id: `${metadata.uid}-${baton.seq}-${type}`,
      type,
      time: iso(now),
      requestId: originOf(after).id,
      namespace: metadata.namespace,
      kind: "Release",
      name: metadata.name,
      seq: baton.seq,
      target: { kind: targetKind(spec), name: spec.target.name },
      ...{ phase, step, weight, message, ...told },
    }),
  );
  return withStatus(after, { outbox: queued(status.outbox, events) });
}

type News = Pick<BatonEvent, "type" | "phase"> & { readonly message?: string };

export const OUTCOMES = {
  Succeeded: "promoted",
  Aborted: "aborted",
  Superseded: "aborted",
  Failed: "refused",
} as const;

export function isNewlyPaused(was: Reconciled["status"], is: Reconciled["status"]): boolean {
  return is.pauseConditions.some(({ reason }) => !was.pauseConditions.some((each) => each.reason === reason));
}

function newsOf({ status: was }: Release, after: Release): News[] {
  const { status: is } = after;
  const happened: [EventType, boolean][] = [
    ["started", is.claim?.marked === true && !was.claim?.marked],
    ["step", isStepping(after) && is.step !== was.step],
    ["paused", isNewlyPaused(was, is)],
    ["stalled", is.stuck?.overdue === true && !was.stuck?.overdue],
  ];
  const news: News[] = happened.filter(([, so]) => so).map(([type]) => ({ type }));
  // Read from the history, since an abort that is retried at once never shows as the phase.
  const outcome = lastOutcome(is.history);
  if (!outcome || outcome.attempt === lastOutcome(was.history)?.attempt) return news;
  return [...news, { type: OUTCOMES[outcome.phase], phase: outcome.phase, message: outcome.message }];
}

function lastOutcome(history: readonly HistoryEntry[]): Extract<HistoryEntry, { type: "outcome" }> | undefined {
  return history.findLast((entry) => entry.type === "outcome");
}
