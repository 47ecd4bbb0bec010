/** The functions that take turns holding a baton. Each reads a queue of its own name. */
export const STEP_FUNCTIONS = [
  "claim-deployment",
  "scale-canary",
  "shift-traffic",
  "evaluate-pause",
  "run-analysis",
  "promote-service",
  "release-deployment",
] as const;

/** A Release's baton goes from step to step. A Campaign's stays with one function. */
export const HOLDERS = [...STEP_FUNCTIONS, "advance-campaign"] as const;

export type StepFunction = (typeof STEP_FUNCTIONS)[number];
export type Holder = (typeof HOLDERS)[number];
export type QueueName = "requests" | Holder | "notify";
export type DeadLetterQueueName = `${QueueName}-dlq`;
export type FunctionName = "intake" | Holder | "notify" | "sweep" | "replay" | "inspect";

export type Trigger = { readonly on: "queue"; readonly queue: QueueName } | { readonly on: "timer" | "invoke" };

export interface FunctionEntry {
  readonly name: FunctionName;
  readonly trigger: Trigger;
  readonly timeoutSeconds: number;
}

/** The one table behind the local engine, the build and the stack. */
export const FUNCTIONS: readonly FunctionEntry[] = [
  { name: "intake", trigger: { on: "queue", queue: "requests" }, timeoutSeconds: 30 },
  ...HOLDERS.map((name): FunctionEntry => ({ name, trigger: { on: "queue", queue: name }, timeoutSeconds: 30 })),
  { name: "notify", trigger: { on: "queue", queue: "notify" }, timeoutSeconds: 30 },
  { name: "sweep", trigger: { on: "timer" }, timeoutSeconds: 60 },
  { name: "replay", trigger: { on: "invoke" }, timeoutSeconds: 300 },
  { name: "inspect", trigger: { on: "invoke" }, timeoutSeconds: 60 },
];

export const QUEUES: readonly QueueName[] = FUNCTIONS.flatMap(({ trigger }) =>
  trigger.on === "queue" ? [trigger.queue] : [],
);

/**
 * With back-off, this many tries outlast the default maxGap. So an outage that is long enough to lose an ABORT
 * is also long enough to pause the Release.
 */
export const MAX_RECEIVES = 16;

export function deadLetterQueue(queue: QueueName): DeadLetterQueueName {
  return `${queue}-dlq`;
}
