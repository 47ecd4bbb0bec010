import { isReady } from "../../../shared/core/kubernetes/diagnosis.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { eventually } from "./eventually.ts";
import type { Shop } from "./shop.ts";

/** The tags of the images of the pods that stay, by node and name. A `!` follows that of a pod that is not ready. */
export async function tags(shop: Shop): Promise<string> {
  const place = ({ spec, metadata }) => `${spec.nodeName} ${metadata.name}`;
  const pods = (await shop.list("Pod")).filter(({ metadata }) => !metadata.deletionTimestamp);
  return pods
    .sort((a, b) => place(a).localeCompare(place(b)))
    .map((pod) => pod.spec.containers[0].image.split(":")[1] + (isReady(pod) ? "" : "!"))
    .join(" ");
}

export function settles(shop: Shop, expected: string): Promise<string> {
  return eventually(
    () => tags(shop),
    (seen) => seen === expected,
  );
}

/** Follows every change of the namespace's pods. The function that it gives ends that, and gives the fewest that were ready. */
export async function watchReady({ kube, namespace }: Shop): Promise<() => Promise<number>> {
  const { items, version = "" } = await kube.listing(KINDS.Pod, { namespace });
  const ready = new Set(items.filter(isReady).map(({ metadata }) => metadata.uid));
  const stop = new AbortController();
  let fewest = ready.size;
  const following = (async () => {
    for await (const { type, object } of kube.watch(KINDS.Pod, {
      namespace,
      after: version,
      seconds: 300,
      signal: stop.signal,
    })) {
      const serves = type !== "DELETED" && !object.metadata.deletionTimestamp && isReady(object);
      ready[serves ? "add" : "delete"](object.metadata.uid);
      fewest = Math.min(fewest, ready.size);
    }
  })().catch((error) => stop.signal.aborted || Promise.reject(error));
  return async () => {
    stop.abort();
    await following;
    return fewest;
  };
}
