import type { KubeClient } from "../../adapters/kube/client.ts";
import { clip } from "../../contract/problems.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import { type Instant, instant } from "../../core/kubernetes/time.ts";

type Event = KubeObject & { readonly message?: string; readonly lastTimestamp?: string };

/** A Job, StatefulSet or DaemonSet has no condition for a pod that admission or a quota refuses, only an Event. */
export async function readCreateFailure(
  kube: KubeClient,
  { metadata: { namespace, uid } }: KubeObject,
  since: Instant = 0,
): Promise<string | undefined> {
  const fields = `involvedObject.uid=${uid},reason=FailedCreate`;
  const events = await kube.list<Event>(KINDS.Event, { namespace, fields }).catch(() => []);
  const message = events.findLast(({ lastTimestamp }) => instant(lastTimestamp) >= since)?.message;
  return message && clip(message, 600);
}
