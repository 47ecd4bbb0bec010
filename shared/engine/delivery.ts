import { MAX_RECEIVES } from "../contract/functions.ts";
import { BadInput } from "../contract/problems.ts";
import type { Instant } from "../core/kubernetes/time.ts";
import type { QueuedPorts } from "./ports.ts";
import { MissingRight } from "./requests/receipt.ts";

/** One delivery of one queue message, whichever host received it. */
export interface Delivery {
  readonly id: string;
  readonly receipt: string;
  readonly body: string;
  /** This one included. */
  readonly receives: number;
  readonly sentAt: Instant;
  readonly sender?: string;
}

/** Resolves once the message has been dealt with. What becomes of one that it rejects is the host's business. */
export type MessageHandler = (ports: QueuedPorts, delivery: Delivery) => Promise<void>;

const TRIES_WITHOUT_RIGHT = 3;

/** Whether a message that has failed with this error is to be dead-lettered. */
export function isLastTry({ receives }: Delivery, error: unknown): boolean {
  return (
    receives >= (error instanceof MissingRight ? TRIES_WITHOUT_RIGHT : error instanceof BadInput ? 1 : MAX_RECEIVES)
  );
}
