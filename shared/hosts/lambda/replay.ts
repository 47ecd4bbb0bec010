import { defaultCluster } from "../../adapters/clusters/default-cluster.ts";
import { listDeadLetters, type Replayed, replayDeadLetters } from "../../adapters/queue/dead-letters.ts";
import type { DeadLetter } from "../../adapters/queue/dead-letters-message.ts";
import type { QueueName } from "../../contract/functions.ts";
import { parse } from "../../contract/parse.ts";
import { clip } from "../../contract/problems.ts";
import { replayRequest } from "../../contract/replay.ts";
import type { Installation } from "./installation.ts";

export interface ReplayReply {
  readonly matched: number;
  readonly replayed: number;
  readonly failed: number;
  readonly truncated: readonly QueueName[];
  /** The oldest of them, with their bodies cut short: Lambda's reply stops at 6 MB. */
  readonly letters: readonly (DeadLetter | Replayed)[];
}

const MAX_LETTERS = 200;
const MAX_BODY = 2000;

export function replayHandler(
  installation: Pick<Installation, "sqs" | "queueUrlPrefix" | "config" | "log">,
): (event: unknown) => Promise<ReplayReply> {
  const source = { ...installation, now: Date.now, defaultCluster: defaultCluster(installation.config) };
  return async (event) => {
    const { action = "list", ...options } = parse(replayRequest, event ?? {});
    const { letters, truncated } = await (action === "list" ? listDeadLetters : replayDeadLetters)(source, options);
    const count = (outcome: Replayed["outcome"]): number =>
      letters.filter((letter) => "outcome" in letter && letter.outcome === outcome).length;
    const counts = { matched: letters.length, replayed: count("replayed"), failed: count("failed") };
    installation.log("info", "Dead letters", { action, ...options, ...counts });
    const shown = letters.slice(0, MAX_LETTERS).map((letter) => ({ ...letter, body: clip(letter.body, MAX_BODY) }));
    return { ...counts, truncated, letters: shown };
  };
}
