import { once } from "node:events";
import { createServer } from "node:http";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import { getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { proxyFor, useProxies } from "../../cli/proxy.ts";
import { useTunnels } from "../../shared/adapters/http/agents.ts";
import { agentFor } from "../../shared/adapters/kube/connections.ts";
import { httpTransport } from "../../shared/adapters/kube/transport.ts";
import { sqsClientFor } from "../../shared/adapters/queue/sqs-client.ts";

test.each([
  ["", "api.corp.invalid", true],
  ["corp.invalid", "corp.invalid", false],
  ["x, CORP.invalid", "api.corp.invalid", false],
  ["corp.invalid", "bigcorp.invalid", true],
  [".corp.invalid", "corp.invalid", true],
  ["*.corp.invalid", "api.corp.invalid", false],
  ["corp.invalid:443", "corp.invalid", false],
  ["corp.invalid:6443", "corp.invalid", true],
  ["10.0.0.0/8", "10.96.0.1", false],
  ["10.0.0.0/8,10.0.0.0/99,/", "192.0.2.1", true],
  ["192.0.2.1", "192.0.2.1", false],
  ["fd00::/8", "[fd00::1]", false],
  ["*", "corp.invalid", false],
  ["", "127.0.0.2", false],
  ["", "localhost", false],
  ["", "::1", false],
])("with NO_PROXY=%s, %s is proxied: %s", (no_proxy, host, proxied) => {
  const proxy = proxyFor({ HTTPS_PROXY: "proxy.invalid:3128", no_proxy }, "https", host, 443);
  expect(proxy?.href).toBe(proxied ? "http://proxy.invalid:3128/" : undefined);
});

test("a proxy that cannot be used is named, and its password is not", () => {
  expect(() => proxyFor({ HTTPS_PROXY: "socks5://me:hunter2@proxy.invalid" }, "https", "corp.invalid", 443)).toThrow(
    /^HTTPS_PROXY must be an http:(?!.*hunter2)/,
  );
});

test("calls to clusters, queues and providers go to the proxy, with its credentials", async () => {
  const asked = new Set<string>();
  const note = ({ method, url, headers }) => asked.add(`${method} ${url} ${headers["proxy-authorization"]}`);
  const proxy = createServer((request, reply) => note(request) && reply.end("plain"));
  proxy.on("connect", (request, socket) => note(request) && socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const before = getGlobalDispatcher();
  onTestFinished(() => {
    useTunnels(undefined);
    setGlobalDispatcher(before);
    proxy.close().closeAllConnections();
  });
  const url = `http://me:pw@127.0.0.1:${proxy.address().port}`;
  await useProxies({ HTTPS_PROXY: url, HTTP_PROXY: url });

  const server = "https://cluster.invalid:6443";
  const kube = httpTransport(async () => ({ server, agent: agentFor(server, {}), headers: {} }));
  await expect(kube({ method: "GET", path: "/" })).rejects.toThrow("403");
  const QueueUrl = "https://queue.invalid/1/requests";
  await expect(sqsClientFor(QueueUrl, {}).send(new SendMessageCommand({ QueueUrl, MessageBody: "x" }))).rejects.toThrow(
    "403",
  );
  await expect(fetch("https://metrics.invalid/")).rejects.toThrow();
  expect(await (await fetch("http://hook.invalid/gate")).text()).toBe("plain");
  const calls = [
    "CONNECT cluster.invalid:6443",
    "CONNECT queue.invalid:443",
    "CONNECT metrics.invalid:443",
    "GET http://hook.invalid/gate",
  ];
  expect([...asked]).toEqual(calls.map((call) => `${call} Basic ${btoa("me:pw")}`));
});
