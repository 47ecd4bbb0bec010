import type { BatonEvent, EventType } from "../../../contract/events.ts";
import type { HistoryEntry } from "../../../contract/history.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { originOf } from "../../model/origin.ts";
import { pauseCondition } from "../../model/pauses.ts";
import { isStepping, type Reconciled, type Release, targetKind, withStatus } from "../../model/release.ts";
import { clipMessage } from "../../model/suggestions.ts";

/** If events pile up beyond this, the oldest go: the outcome, which is the last, matters most. */
const MAX_OUTBOX = 30;
const MAX_MESSAGE = 700;

export function appendToOutbox(outbox: readonly BatonEvent[] | undefined, events: readonly BatonEvent[]): BatonEvent[] {
  const clipped = events.map((each) => ({ ...each, message: clipMessage(each.message, MAX_MESSAGE) }));
  return [...(outbox ?? []), ...clipped].slice(-MAX_OUTBOX);
}

/** What has happened between two statuses, in the terms that differ between a Release and a Campaign. */
export interface Transition extends Record<"started" | "step" | "stalled", boolean> {
  /** Read from the history, since an abort that is retried at once never shows as the phase. */
  readonly outcome?: Extract<HistoryEntry, { type: "outcome" }>;
  /** More fields for each event. */
  readonly fields?: Pick<BatonEvent, "target" | "weight">;
}

const OUTCOMES = { Succeeded: "promoted", Aborted: "aborted", Superseded: "aborted", Failed: "refused" } as const;

/** Puts a transition's events into the outbox, so that one status write stores both the transition and its events. */
export function withEvents<T extends Reconciled>(before: T, after: T, transition: Transition, now: Instant): T {
  const { kind, metadata, status } = after;
  const { step, baton, pauseConditions } = status;
  const { outcome, fields } = transition;
  const happened = { ...transition, paused: pauseConditions.some(({ reason }) => !pauseCondition(before, reason)) };
  const event = (type: EventType, { phase, message }: Pick<T["status"], "phase" | "message">): BatonEvent => ({
    version: 1,
    id: `${metadata.uid}-${baton.seq}-${type}`,
    type,
    time: iso(now),
    requestId: originOf(after).id,
    namespace: metadata.namespace,
    kind,
    name: metadata.name,
    seq: baton.seq,
    ...{ ...fields, phase, step, message },
  });
  const types = (["started", "step", "paused", "stalled"] as const).filter((type) => happened[type]);
  const events = types.map((type) => event(type, status));
  if (outcome) events.push(event(OUTCOMES[outcome.phase], outcome));
  return events.length > 0 ? withStatus(after, { outbox: appendToOutbox(status.outbox, events) }) : after;
}

export function releaseTransition({ status: was }: Release, after: Release): Transition {
  const { spec, status: is } = after;
  const [previous, outcome] = [was, is].map(({ history }) => history.findLast((entry) => entry.type === "outcome"));
  return {
    started: is.claim?.marked === true && !was.claim?.marked,
    step: isStepping(after) && is.step !== was.step,
    stalled: is.stuck?.overdue === true && !was.stuck?.overdue,
    outcome: outcome?.attempt === previous?.attempt ? undefined : outcome,
    fields: { target: { kind: targetKind(spec), name: spec.target.name }, weight: is.weight },
  };
}
