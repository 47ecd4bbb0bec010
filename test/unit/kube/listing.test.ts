import { expect, test } from "vitest";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";

const POD = { kind: "Pod", metadata: { name: "a" } };

function listWhileTheCacheSays(message: string) {
  const kube = new KubeClient(async ({ query }) =>
    query?.resourceVersion === "0" ? { status: 429, body: { message } } : { status: 200, body: { items: [POD] } },
  );
  return kube.list(KINDS.Pod, { cached: true });
}

test("a list goes round a cache that is still being filled", async () => {
  expect(await listWhileTheCacheSays("storage is (re)initializing")).toEqual([POD]);
});

test("a server that is overloaded is not asked for a dearer list", async () => {
  await expect(listWhileTheCacheSays("Too many requests")).rejects.toMatchObject({ status: 429 });
});
