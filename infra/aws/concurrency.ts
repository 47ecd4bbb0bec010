import { QUEUES } from "../../shared/contract/functions.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import { sweepShards } from "../../shared/hosts/lambda/fleet.ts";
import type { Stack } from "./stack.ts";

/** What an account has once AWS has lifted a new account's limit. */
const USUAL = 1000;

const MOST_FOR_A_QUEUE = 80;
/** Lambda begins a queue with five invocations. */
const LEAST_FOR_A_QUEUE = 5;
const FOR_INSPECT_AND_REPLAY = 10;

/**
 * The cap on each queue's invocations. Together the caps stay within the stack's concurrency, so that a queue full of
 * watches can never take what an ABORT or the sweep needs. Throws BadInput if that leaves too little.
 */
export function concurrencyOfQueue({ concurrency = USUAL, config, region }: Stack): number {
  // A sweep may still be watching when the next begins.
  const apart = FOR_INSPECT_AND_REPLAY + 2 * sweepShards(Object.keys(config.clusters ?? {}).length);
  const each = Math.min(MOST_FOR_A_QUEUE, Math.floor((concurrency - apart) / QUEUES.length));
  if (each >= LEAST_FOR_A_QUEUE) return each;
  const needed = apart + LEAST_FOR_A_QUEUE * QUEUES.length;
  const request = `aws service-quotas request-service-quota-increase --service-code lambda --quota-code L-B99A9384 --desired-value ${USUAL} --region ${region}`;
  throw new BadInput(
    `only ${concurrency} Lambda functions may run at once, and the stack needs ${needed}, or watches would starve ABORT and the sweep.\nRun baton serve instead, or ask for more with: ${request}`,
  );
}
