import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { ListQueuesCommand } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test, vi } from "vitest";
import { agentFor } from "../../../shared/adapters/kube/connections.ts";
import { httpTransport } from "../../../shared/adapters/kube/transport.ts";
import { sqsClientFor } from "../../../shared/adapters/queue/sqs-client.ts";

test("connections are reused, but those of 200 clusters are not all kept open", async () => {
  let opened = 0;
  const http = createServer({ keepAliveTimeout: 0 }, (_, reply) => reply.end("{}")).on("connection", () => opened++);
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const server = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const agents = Array.from({ length: 200 }, () => agentFor(server, {}));
  const visit = (agent) => {
    const send = httpTransport(async () => ({ server, agent, headers: {} }));
    return Promise.all(Array.from({ length: 7 }, () => send({ method: "GET", path: "/" })));
  };

  for (const agent of agents) await visit(agent);
  const sockets = agents.flatMap(({ freeSockets }) => Object.values(freeSockets).flat());
  expect(sockets.filter((socket) => !socket?.destroyed).length).toBeLessThan(420);

  opened = 0;
  for (const agent of agents.slice(-50)) await visit(agent);
  expect(opened).toBe(0);
  expect(await visit(agents[0])).toMatchObject(Array(7).fill({ status: 200 }));
});

test.each(["Kubernetes", "SQS"])(
  "no connection to %s is used again after minutes in which no timer ran",
  async (service) => {
    const used = new Set<unknown>();
    const http = createServer({ keepAliveTimeout: 0 }, ({ socket }, reply) => used.add(socket) && reply.end("{}"));
    await once(http.listen(0, "127.0.0.1"), "listening");
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => {
      vi.useRealTimers();
      http.close().closeAllConnections();
    });
    const server = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
    const [agent, sqs] = [agentFor(server, {}), sqsClientFor(server, {})];
    const kube = httpTransport(async () => ({ server, agent, headers: {} }));
    const call = () => (service === "SQS" ? sqs.send(new ListQueuesCommand()) : kube({ method: "GET", path: "/" }));
    const newConnectionsAfter = async (idle: number): Promise<number> => {
      await new Promise(setImmediate);
      vi.setSystemTime(Date.now() + idle);
      const before = used.size;
      await call();
      return used.size - before;
    };
    await Promise.all([call(), call(), call()]);
    expect([await newConnectionsAfter(10_000), await newConnectionsAfter(360_000)]).toEqual([0, 1]);
  },
);
