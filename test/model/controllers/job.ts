import type { Pod } from "../../sandbox/objects.ts";
import { hasEnded, type Job } from "../kinds.ts";
import type { Client, Controller } from "./controller.ts";

/** Runs one pod for each Job, as with a `backoffLimit` of 0. */
export const jobController: Controller<Job> = {
  name: "job",
  watches: ["Job", "Pod"],

  notice(client, object, { actor }) {
    if (object.kind === "Pod") client.queueOwner(object, "Job");
    else if (actor !== "job") client.queue(object);
  },

  sync(client, found) {
    if (found.spec.suspend || found.status.conditions || found.metadata.deletionTimestamp) return;
    const job = found.status.startTime
      ? found
      : client.report({ ...found, status: { startTime: client.store.timestamp() } });
    const [pod] = client.store.dependentsOf(job) as Pod[];
    if (pod?.status.phase === "Succeeded") return end(client, job, "Complete", "CompletionsReached");
    if (pod && hasEnded(pod)) return end(client, job, "Failed", "BackoffLimitExceeded");
    const deadline =
      Date.parse(job.status.startTime ?? "") + 1000 * (job.spec.activeDeadlineSeconds ?? Number.POSITIVE_INFINITY);
    if (client.store.now() >= deadline) {
      if (pod) client.delete(pod);
      return end(client, job, "Failed", "DeadlineExceeded");
    }
    if (Number.isFinite(deadline)) client.queue(job, deadline);
    if (!pod) createPod(client, job);
  },
};

function createPod(client: Client, job: Job): void {
  const { metadata, spec } = job.spec.template;
  const labels = { ...metadata?.labels, "batch.kubernetes.io/controller-uid": job.metadata.uid };
  client.createFor(job, "v1", "Pod", {
    metadata: { ...metadata, labels, generateName: `${job.metadata.name}-` },
    spec,
  });
}

function end(client: Client, job: Job, type: string, reason: string): void {
  client.report({
    ...job,
    status: { ...job.status, conditions: [client.since({ type, status: "True", reason }, [])] },
  });
}
