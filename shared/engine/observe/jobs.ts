import type { KubeClient } from "../../adapters/kube/client.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import type { Job, Pod } from "../../core/kubernetes/objects.ts";
import { withoutJobValues } from "../../core/kubernetes/redaction.ts";
import { instant } from "../../core/kubernetes/time.ts";
import { endingOf, type JobReport } from "../../core/release/jobs/run.ts";
import { readCreateFailure } from "./create-failure.ts";

const TAIL_LINES = 10;
const MAX_OUTPUT = 1000;

/** A Job, with as much of its pods as it takes to say why it waits or has failed. */
export async function readJob(kube: KubeClient, namespace: string, name: string): Promise<JobReport> {
  const job = await kube.get<Job>(KINDS.Job, namespace, name);
  const ending = job && endingOf(job);
  if (!job || job.spec.suspend || ending?.type === "Complete") return { job };
  const pods = await kube.list<Pod>(KINDS.Pod, {
    namespace,
    labels: `batch.kubernetes.io/controller-uid=${job.metadata.uid}`,
  });
  if (pods.length === 0) return { job, refusal: await readCreateFailure(kube, job) };
  return { job, pods, output: ending && (await readOutput(kube, job, pods)) };
}

/** The verdict does not depend on the log, so one that cannot be read is left out. */
async function readOutput(kube: KubeClient, job: Job, pods: readonly Pod[]): Promise<string | undefined> {
  const pod = pods
    .toSorted((a, b) => instant(a.metadata.creationTimestamp) - instant(b.metadata.creationTimestamp))
    .at(-1) as Pod;
  const containers = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const container = (containers.find(({ state }) => state?.terminated?.exitCode) ?? containers.at(-1))?.name ?? "";
  const { namespace, name } = pod.metadata;
  const query = { container, tailLines: String(TAIL_LINES), limitBytes: String(16 * MAX_OUTPUT) };
  const reply = await kube.subresource(KINDS.Pod, namespace, name, "log", query).catch(() => undefined);
  if (reply?.status !== 200) return undefined;
  const text = typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body);
  return withoutJobValues(text, job).trimEnd().slice(-MAX_OUTPUT) || undefined;
}
