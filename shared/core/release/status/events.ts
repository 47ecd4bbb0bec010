import type { CampaignEnding, CampaignEntry } from "../../../contract/campaign-status.ts";
import type { BatonEvent, EventType } from "../../../contract/events.ts";
import type { CommandEntry, HistoryEntry } from "../../../contract/history.ts";
import { sentences } from "../../../contract/problems.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { jsonBytes } from "../../kubernetes/values.ts";
import { imageChanges } from "../../model/images.ts";
import { originOf } from "../../model/origin.ts";
import { pauseCondition } from "../../model/pauses.ts";
import { isStepping, type Reconciled, type Release, targetKind, withStatus } from "../../model/release.ts";
import { clipMessage, suggested } from "../../model/suggestions.ts";
import { awaitedPause } from "./trouble.ts";

/** If events pile up beyond these, the oldest go: the outcome, which is the last, matters most. */
const MAX_OUTBOX = 30;
const MAX_OUTBOX_BYTES = 40 * 1024;
const MAX_MESSAGE = 700;
const MAX_IMAGES = 10;

export function appendToOutbox(outbox: readonly BatonEvent[] | undefined, events: readonly BatonEvent[]): BatonEvent[] {
  const clipped = events.map((each) => ({ ...each, message: clipMessage(each.message, MAX_MESSAGE) }));
  const kept = [...(outbox ?? []), ...clipped].slice(-MAX_OUTBOX);
  while (kept.length > events.length && jsonBytes(kept) > MAX_OUTBOX_BYTES) kept.shift();
  return kept;
}

/** What has happened between two statuses, in the terms that differ between a Release and a Campaign. */
export interface Transition extends Record<"started" | "step" | "stalled", boolean> {
  /** Read from the history, since an abort that is retried at once never shows as the phase. */
  readonly outcome?: Extract<HistoryEntry, { type: "outcome" }>;
  /** More fields for each event. Most turns have no event, and need not work them out. */
  readonly fields?: () => Pick<BatonEvent, "target" | "weight" | "images">;
}

const OUTCOMES = { Succeeded: "promoted", Aborted: "aborted", Superseded: "aborted", Failed: "refused" } as const;

/** What an event reads of a Release or a Campaign, beyond what the hop does. */
export interface Narrated extends Reconciled {
  readonly status: Reconciled["status"] & {
    readonly progress?: string;
    readonly history: readonly (HistoryEntry | CampaignEntry)[];
    readonly ending?: Pick<CampaignEnding, "undo">;
  };
}

/** Puts a transition's events into the outbox, so that one status write stores both the transition and its events. */
export function withEvents<T extends Narrated>(before: T, after: T, transition: Transition, now: Instant): T {
  const { kind, metadata, status } = after;
  const { step, progress, baton, pauseConditions } = status;
  const { outcome, fields } = transition;
  // A pause step that follows another has the same reason, and a start of its own.
  const paused = pauseConditions.some(
    ({ reason, startTime }) => pauseCondition(before, reason)?.startTime !== startTime,
  );
  const happened = { ...transition, paused };
  const event = (type: EventType, { phase, message }: Pick<T["status"], "phase" | "message">): BatonEvent => {
    const origin = originOf(after);
    const { action: command, actor, reason } = commandBehind(type, before, after) ?? origin;
    return {
      version: 1,
      id: `${metadata.uid}-${baton.seq}-${type}`,
      type,
      time: iso(now),
      requestId: origin.id,
      namespace: metadata.namespace,
      kind,
      name: metadata.name,
      seq: baton.seq,
      ...{ ...fields?.(), phase, step, progress, command, actor, reason, message },
      rollback: origin.action === "ROLLBACK" || status.ending?.undo === true,
      ...(type === "paused" && pauseFields(after)),
    };
  };
  const types = (["started", "step", "paused", "stalled"] as const).filter((type) => happened[type]);
  const events = types.map((type) => event(type, status));
  if (outcome) events.push(event(OUTCOMES[outcome.phase], outcome));
  return events.length > 0 ? withStatus(after, { outbox: appendToOutbox(status.outbox, events) }) : after;
}

/** The command that brought an event about. Undefined for one that follows from the START alone. */
function commandBehind(type: EventType, before: Narrated, after: Narrated): CommandEntry | undefined {
  const last = (...actions: readonly string[]): CommandEntry | undefined =>
    appliedCommands(after).findLast(({ action }) => actions.includes(action));
  const { orders, step, attempt, ending = after.status.ending } = before.status;
  if (type === "aborted") return ending?.commanded ? last("ABORT", "ROLLBACK") : undefined;
  if (type === "started") return attempt > 1 ? last("RESUME") : undefined;
  if (type === "step") return orders.full || (step !== undefined && orders.pass === step) ? last("PROMOTE") : undefined;
  if (type !== "paused" || pauseCondition(before, "UserPause") || !pauseCondition(after, "UserPause")) return undefined;
  // An edit of spec.paused leaves no entry, and must not be put down to whoever sent an earlier PAUSE.
  return after.status.orders.setPaused ? last("PAUSE") : undefined;
}

export function appliedCommands({ status }: Narrated): CommandEntry[] {
  return status.history.filter(
    (entry): entry is CommandEntry => entry.type === "command" && entry.result === "applied",
  );
}

/** The turn that begins a pause has not yet put the way out of it into the message. */
function pauseFields(object: Narrated): Pick<BatonEvent, "needsPerson" | "pauseReasons" | "message"> {
  const { message, pauseConditions } = object.status;
  const awaited = awaitedPause(object);
  const command = suggested(awaited === "UserPause" || awaited === "ControlGap" ? "resume" : "promote", object);
  const wayOut = awaited && !message.includes(command) ? `Go on with: ${command}` : undefined;
  // After a PAUSE the message is still that of the step.
  const state = wayOut && awaited === "UserPause" ? "Paused by request." : message;
  return {
    needsPerson: awaited !== undefined,
    pauseReasons: pauseConditions.map(({ reason }) => reason),
    message: sentences(state, wayOut),
  };
}

export function releaseTransition({ status: was }: Release, after: Release): Transition {
  const { spec, status: is } = after;
  const [previous, outcome] = [was, is].map(({ history }) => history.findLast((entry) => entry.type === "outcome"));
  return {
    started: is.claim?.marked === true && !was.claim?.marked,
    step: isStepping(after) && is.step !== was.step,
    stalled: is.stuck?.overdue === true && !was.stuck?.overdue,
    outcome: outcome?.attempt === previous?.attempt ? undefined : outcome,
    fields: () => ({
      target: { kind: targetKind(spec), name: spec.target.name },
      weight: is.weight,
      images: imageChanges(after).slice(0, MAX_IMAGES),
    }),
  };
}
