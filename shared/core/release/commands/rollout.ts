import { tryParseJson } from "../../../contract/json.ts";
import type { Received, RolloutCommand } from "../../../contract/requests.ts";
import type { KubeObject } from "../../kubernetes/objects.ts";
import { instant } from "../../kubernetes/time.ts";
import { digest } from "../../kubernetes/values.ts";
import { beganBefore, later } from "./timing.ts";

/** An Argo Rollouts object. */
export interface Rollout extends KubeObject {
  readonly spec?: {
    readonly paused?: boolean;
    readonly strategy?: { readonly canary?: { readonly steps?: readonly unknown[] } };
  };
  readonly status?: {
    readonly abort?: boolean;
    readonly abortedAt?: string;
    /** Argo's own pauses: a pause step, blue-green's wait for promotion, or an inconclusive analysis. */
    readonly pauseConditions?: readonly { readonly startTime?: string }[];
    readonly controllerPause?: boolean;
    readonly currentStepIndex?: number;
    readonly currentPodHash?: string;
    readonly stableRS?: string;
    readonly canary?: { readonly currentStepAnalysisRunStatus?: { readonly status?: string } };
  };
}

/** A merge patch. Each is sent with the resourceVersion that the one before it left. */
export interface RolloutPatch {
  readonly part: "main" | "status";
  readonly body: object;
}

export interface RolloutResult {
  readonly result: "applied" | "ignored";
  readonly detail?: string;
  readonly patches: readonly RolloutPatch[];
}

/** A Rollout has no place for Baton's state but this annotation. */
const ORDERS = "baton.dev/orders";
const MAX_SEEN = 50;

interface RolloutOrders {
  readonly PAUSE?: string;
  readonly RESUME?: string;
  readonly ABORT?: string;
  readonly seen?: readonly string[];
  /** A RESUME that has begun, and a digest of where it found the Rollout. */
  readonly resuming?: { readonly id: string; readonly at: string };
}

function ordersOf({ metadata }: Rollout): RolloutOrders {
  return { ...Object(tryParseJson(metadata.annotations?.[ORDERS] ?? "{}")) };
}

function main(orders: RolloutOrders, spec?: Rollout["spec"]): RolloutPatch {
  return { part: "main", body: { metadata: { annotations: { [ORDERS]: JSON.stringify(orders) } }, spec } };
}

function status(fields: object): RolloutPatch {
  return { part: "status", body: { status: fields } };
}

/** The id is recorded by the last patch, so a command that is cut short is carried out again in full. */
export function controlRollout(rollout: Rollout, command: Received<RolloutCommand>): RolloutResult {
  const before = ordersOf(rollout);
  const id = digest(command.id, 16);
  if (before.seen?.includes(id)) return { result: "ignored", detail: "it was carried out before", patches: [] };
  const issued = instant(command.issuedAt);
  const timed = { ...before, [command.action]: later(before[command.action], command.issuedAt) };
  const done = { ...timed, seen: [...(before.seen ?? []), id].slice(-MAX_SEEN) };
  if (command.action !== "RESUME" && instant(before.RESUME) > issued) {
    return { result: "ignored", detail: "a newer RESUME outranks it", patches: [] };
  }
  switch (command.action) {
    case "PAUSE":
      // Argo neither scales nor switches Services while `spec.paused` is set, so a pause would hold the abort up.
      return rollout.status?.abort && !isFullyPromoted(rollout)
        ? { result: "ignored", detail: "the Rollout is aborted, and a pause would halt that", patches: [main(done)] }
        : { result: "applied", patches: [main(done, { paused: true })] };
    case "ABORT": {
      // With nothing to abort, unpausing would only let the next version in.
      const unpauses = rollout.spec?.paused && !isFullyPromoted(rollout);
      // Its time goes first, so that no older RESUME can slip in behind the abort, and the pause ends last.
      return {
        result: "applied",
        patches: [main(timed), status({ abort: true }), main(done, unpauses ? { paused: false } : undefined)],
      };
    }
    case "RESUME":
      return resume(rollout, command, before, done);
  }
}

function isFullyPromoted({ status }: Rollout): boolean {
  return status?.stableRS !== undefined && status.stableRS === status.currentPodHash;
}

function resume(rollout: Rollout, command: Received, before: RolloutOrders, done: RolloutOrders): RolloutResult {
  const { abort = false, abortedAt, pauseConditions, currentStepIndex } = rollout.status ?? {};
  const issued = instant(command.issuedAt);
  const outranked = issued <= instant(before.PAUSE);
  const commanded = instant(before.ABORT) > instant(before.RESUME);
  const retries = abort && issued > instant(before.ABORT) && (commanded || beganBefore(abortedAt, command));
  const unpauses = rollout.spec?.paused && !outranked;
  // Argo may reach its next pause before the last patch lands. A second try must not end that one too.
  const resuming = { id: digest(command.id, 16), at: digest([abort, currentStepIndex, pauseConditions]) };
  const again = before.resuming?.id === resuming.id;
  const waits = pauseConditions?.length && pauseConditions.every(({ startTime }) => beganBefore(startTime, command));
  const passes = waits && !abort && !outranked && (!again || before.resuming?.at === resuming.at);
  const change = retries ? { abort: false } : passes ? endOfPause(rollout) : undefined;
  // A newer PAUSE that the abort kept out takes effect with the retry.
  const begin = main({ ...before, resuming }, retries && outranked ? { paused: true } : undefined);
  const end = main({ ...done, resuming: undefined }, unpauses ? { paused: false } : undefined);
  if (change) return { result: "applied", patches: [begin, status(change), end] };
  return unpauses || again
    ? { result: "applied", patches: [end] }
    : { result: "ignored", detail: "no pause or abort that it could end had begun", patches: [end] };
}

/** As Argo's `promote` does. An inconclusive analysis step would pause again, so the Rollout is moved past it. */
function endOfPause({ spec, status }: Rollout): object {
  const inconclusive =
    status?.controllerPause && status.canary?.currentStepAnalysisRunStatus?.status === "Inconclusive";
  if (!inconclusive) return { pauseConditions: null };
  const currentStepIndex = Math.min((status.currentStepIndex ?? 0) + 1, spec?.strategy?.canary?.steps?.length ?? 0);
  return { pauseConditions: null, controllerPause: false, currentStepIndex };
}
