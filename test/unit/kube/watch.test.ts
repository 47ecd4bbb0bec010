import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { agentFor } from "../../../shared/adapters/kube/connections.ts";
import { httpTransport } from "../../../shared/adapters/kube/transport.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";

const event = (name: string) => `${JSON.stringify({ type: "ADDED", object: { metadata: { name } } })}\n`;

/** An API server that answers every watch with `onWatch`, and anything else at once. */
async function serve(onWatch: (reply: ServerResponse) => void) {
  const http = createServer({ keepAliveTimeout: 0 }, ({ url }, reply) =>
    url?.includes("watch=true") ? onWatch(reply) : reply.end("{}"),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const server = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const endpoint = { server, agent: agentFor(server, {}), headers: {} };
  const kube = new KubeClient(httpTransport(async () => endpoint));
  const watch = (signal?: AbortSignal) =>
    kube.watch(KINDS.Pod, { after: "1", seconds: 60, signal })[Symbol.asyncIterator]();
  return { kube, watch };
}

test("an event is whole though it comes in pieces, even within a character", async () => {
  const bytes = Buffer.from(event("a") + event("é"));
  const cut = bytes.indexOf("é") + 1;
  let open!: ServerResponse;
  const { watch } = await serve((reply) => {
    open = reply;
    reply.write(bytes.subarray(0, cut));
  });
  const events = watch();
  expect((await events.next()).value.object.metadata.name).toBe("a");
  open.end(bytes.subarray(cut));
  expect((await events.next()).value.object.metadata.name).toBe("é");
  expect((await events.next()).done).toBe(true);
});

test("open watches leave the connection pool to other calls, and hang up when they are left", async () => {
  const closed: Promise<unknown>[] = [];
  const { kube, watch } = await serve((reply) => {
    closed.push(once(reply, "close"));
    reply.write(event("a"));
  });
  const watches = Array.from({ length: 100 }, () => watch());
  await Promise.all(watches.map((each) => each.next()));
  expect(await kube.get(KINDS.Pod, "shop", "a")).toEqual({});
  await Promise.all(watches.map((each) => each.return?.()));
  expect(await Promise.all(closed)).toHaveLength(100);
});

test("a signal ends a silent watch", async () => {
  const { watch } = await serve((reply) => reply.write(event("a")));
  const stopping = new AbortController();
  const events = watch(stopping.signal);
  await events.next();
  const waiting = events.next();
  stopping.abort();
  await expect(waiting).rejects.toThrow(/abort/i);
});

test.each([
  [403, (reply) => reply.writeHead(403).end(JSON.stringify({ message: "no" }))],
  [410, (reply) => reply.end(`${JSON.stringify({ type: "ERROR", object: { code: 410, message: "no" } })}\n`)],
])("a watch that meets a %i throws it", async (status, answer) => {
  const { watch } = await serve(answer);
  await expect(watch().next()).rejects.toMatchObject({ status, message: "no" });
});

test("a watch that runs out leaves no connection open", async () => {
  let closed: Promise<unknown> | undefined;
  const { watch } = await serve((reply) => {
    closed = reply.socket && once(reply.socket, "close");
    reply.write(event("a"));
    setTimeout(() => reply.end(), 50);
  });
  const events = watch();
  await events.next();
  expect((await events.next()).done).toBe(true);
  await expect(closed).resolves.toEqual([false]);
});
