import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../contract/duration.ts";
import type { QueueName } from "../../contract/functions.ts";
import type { Dispatch } from "./dispatcher.ts";

export interface LocalMessage {
  readonly queue: QueueName;
  readonly body: string;
  /** Drops the message, unless a handler has it. */
  readonly signal: AbortSignal;
  readonly onState?: (state: "running" | "backing off") => void;
}

/** For a message whose failure could not even be recorded. */
const DEFAULT_RETRY_SECONDS = 30;

/** Delivers a message from memory as SQS would, with the same retries. Gives false if it was dropped first. */
export async function deliverLocally(dispatch: Dispatch, message: LocalMessage): Promise<boolean> {
  const { queue, body, signal, onState } = message;
  const sent = { id: randomUUID(), receipt: "", body, sentAt: Date.now() };
  for (let receives = 1; !signal.aborted; receives++) {
    let wait = DEFAULT_RETRY_SECONDS;
    const retryIn = async (seconds: number): Promise<void> => {
      wait = seconds;
    };
    const outcome = await dispatch(
      queue,
      { ...sent, receives },
      { signal, retryIn, onBegin: () => onState?.("running") },
    );
    if (outcome === "acknowledge") return true;
    onState?.("backing off");
    await sleep(wait * SECOND, undefined, { signal }).catch(() => {});
  }
  return false;
}
