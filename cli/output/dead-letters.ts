import type { Replayed } from "../../shared/adapters/queue/dead-letters.ts";
import type { DeadLetter } from "../../shared/adapters/queue/dead-letters-message.ts";
import { formatDuration } from "../../shared/contract/duration.ts";
import type { QueueName } from "../../shared/contract/functions.ts";
import type { ReplayOptions, ReplayRequest } from "../../shared/contract/replay.ts";
import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import type { Stack } from "../installation.ts";
import { table } from "./table.ts";
import type { Paint } from "./terminal.ts";

export function lettersView(letters: readonly (DeadLetter | Replayed)[], now: Instant, paint: Paint): string[] {
  const last = letters.some((letter) => "outcome" in letter) ? "OUTCOME" : "REASON";
  const rows = letters.map((letter) => {
    const { queue, cluster, namespace, release, action, id, sentAt } = letter;
    const subject = [namespace, release].filter(Boolean).join("/");
    const age = /^(\d+\D){1,2}/.exec(formatDuration(now - instant(sentAt)))?.[0];
    return [queue, cluster, subject, action, id, age, outcomeText(letter)].map((cell) => paint(cell || "-"));
  });
  return table([["QUEUE", "CLUSTER", "RELEASE", "ACTION", "ID", "AGE", last], ...rows]);
}

function outcomeText(letter: DeadLetter | Replayed): string {
  if (!("outcome" in letter)) return letter.reason;
  return letter.outcome === "failed" ? `failed: ${letter.error}` : letter.outcome;
}

/** How to go on after a replay. */
export function replayAdvice(letters: readonly Replayed[], chosen: ReplayOptions, stack: Stack | undefined): string[] {
  const sent = letters.some(({ outcome }) => outcome === "replayed");
  const failed = new Set(letters.filter(({ outcome }) => outcome === "failed").map(({ queue }) => queue));
  const byFunction = (queue: QueueName): string[] =>
    stack ? [whyStuck(queue), `  ${replayInvocation(stack, { action: "replay", ...chosen, queue })}`] : [];
  return [
    ...(sent ? ["A message that fails again comes back to: baton dlq list"] : []),
    ...(failed.size > 0 ? ["Those that failed are still dead letters."] : []),
    ...[...failed].flatMap(byFunction),
  ];
}

function whyStuck(queue: QueueName): string {
  if (queue === "requests") return "Without the right to send to requests, have the replay function do it:";
  const closed = `Only Baton's functions may send to ${queue}.`;
  if (queue === "notify") return `${closed} To deliver these events:`;
  return `${closed} No Release waits for this, since the sweep sends lost batons again. To clear the letters:`;
}

export function replayInvocation({ name, region }: Stack, request: ReplayRequest): string {
  // As a JSON escape, a quote cannot end the shell's string.
  const payload = JSON.stringify(request).replaceAll("'", "\\u0027");
  const flags = "--cli-binary-format raw-in-base64-out --cli-read-timeout 300";
  return `aws lambda invoke --region ${region} --function-name ${name}-replay ${flags} --payload '${payload}' /dev/stdout`;
}
