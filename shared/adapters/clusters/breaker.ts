import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import { renewable } from "../aws/renewable.ts";
import type { Transport } from "../kube/transport.ts";
import { orAfter } from "./or-after.ts";

const SLOW_AFTER = 2 * SECOND;
const PROBE_INTERVAL = 10 * SECOND;

/**
 * Keeps a cluster that hangs from using up the time and concurrency that all clusters share. After a slow failure,
 * calls fail at once until a short probe gets an answer. A quick failure costs nothing, so it changes nothing.
 */
export function withBreaker(cluster: string, transport: Transport, now: () => Instant): Transport {
  let hanging = false;
  const probes = renewable(async () => {
    const answer = transport({ method: "GET", path: "/version" }).then(
      () => true,
      () => false,
    );
    const answered = await orAfter(SLOW_AFTER, answer, false);
    return { value: answered, until: answered ? now() : now() + PROBE_INTERVAL };
  }, now);

  return async (request) => {
    if (hanging && !(await probes.get())) throw unreachable(cluster, "it has stopped answering");
    hanging = false;
    const began = now();
    return transport(request).catch((error) => {
      hanging ||= now() - began >= SLOW_AFTER;
      throw unreachable(cluster, error.name === "AbortError" ? "it did not answer in time" : messageOf(error), error);
    });
  };
}

function unreachable(cluster: string, why: string, cause?: unknown): Error {
  return new Error(`cannot reach cluster ${cluster}: ${why}`, { cause });
}
