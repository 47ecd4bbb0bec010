import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { salvageConfig } from "../../../cli/input/salvaged-config.ts";
import { openMessage, parseRequest } from "../../../shared/contract/requests.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { holdAt, releaseDocument } from "../../fixtures/workloads.ts";
import { hold, ship, to } from "./steps.ts";

const ABORT = { action: "ABORT", namespace: "shop", name: "v2" };
const TYPO = { providers: { prom: { prometheus: { ulr: "http://127.0.0.1:9" } } } };

test.for([
  { reason: "x".repeat(5000), actor: "y".repeat(5000) },
  { reason: "x".repeat(300_000) },
  { reason: "", actor: { name: "pager" } },
  { id: "z".repeat(300), issuedAt: "2026-12-25 10:00" },
  { ticket: "INC-7", labels: { team: "shop" }, full: false },
])("an ABORT is taken whatever is wrong with what it does not need, %#", (more) => {
  const { content } = openMessage(JSON.stringify({ ...ABORT, ...more }));
  expect(parseRequest(content)).toMatchObject(ABORT);
});

test.for(["clustr", "Cluster", "clusterName", "context", "knd", "dryRun"])(
  "an ABORT with %s is refused, as it may be meant for somewhere else",
  (field) => expect(() => parseRequest({ ...ABORT, [field]: "eu" })).toThrow(/unknown field/),
);

test("an ABORT from a clock far ahead, with a long reason and beside a broken Release, is applied and can be undone", async () => {
  const shop = await modelShop({});
  await ship(shop, 3);
  await hold(shop);
  await shop.patch(
    "Release",
    "v3",
    { status: { orders: null, stage: "new", ending: null } },
    { subresource: "status" },
  );
  const issuedAt = new Date(Date.now() + 3_600_000).toISOString();
  await shop.send({ action: "ABORT", target: { name: "web" }, issuedAt, reason: "x".repeat(5000) });
  await shop.ends("v2", "Aborted");
  expect((await shop.command("RESUME", "v2")).result).toBe("applied");
});

test("an ABORT is sent before a cluster that does not answer is asked anything", async () => {
  const shop = await modelShop({});
  await hold(shop);
  const silent = createServer(() => {}).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => silent.close().closeAllConnections());
  const kubeconfig = parse(readFileSync(shop.access.engineKubeconfig, "utf8"));
  kubeconfig.clusters[0].cluster.server = `http://127.0.0.1:${(silent.address() as AddressInfo).port}`;
  const env = { ...shop.env(), KUBECONFIG: scratchFile("kubeconfig", kubeconfig) };
  const sending = runBaton(["abort", "v2", "-n", shop.namespace], env);
  const first = await Promise.race([sending, shop.until("v2", ({ ending }) => ending).then(() => "aborted")]);
  expect(first).toBe("aborted");
  expect((await sending).code).toBe(0);
});

async function pending() {
  const shop = await modelShop();
  await shop.apply(releaseDocument("v2", to("web:2", holdAt(50))));
  const context = parse(readFileSync(shop.access.engineKubeconfig, "utf8"))["current-context"];
  const baton = (env: NodeJS.ProcessEnv, ...args: string[]) =>
    runBaton([...args, "-n", shop.namespace], { ...shop.env(), ...env });
  return { shop, context, baton };
}

test("a typo in a provider stops neither list nor abort, and still stops an engine", async () => {
  const { shop, context, baton } = await pending();
  const env = { BATON_CONFIG: scratchFile("config.yaml", { ...TYPO, clusters: { prod: { context } } }) };
  expect(await baton(env, "list")).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Warning: .*ulr/) });
  expect((await baton(env, "dev")).code).toBe(2);
  expect((await baton(env, "abort", "v2", "--direct", "--cluster", "prod", "--reason", "x".repeat(5000))).code).toBe(0);
  await shop.ends("v2", "Aborted");
});

test.for([
  ["that is not YAML", "clusters: ["],
  ["with clusters misspelt", { clustres: { prod: { context: "elsewhere" } } }],
  ["whose only cluster is broken", { clusters: { prod: { contxt: "elsewhere" } } }],
] as const)("with a config %s, the cluster is never guessed", async ([, content]) => {
  const { shop, context, baton } = await pending();
  const env = { BATON_CONFIG: scratchFile("config.yaml", content) };
  const guessed = await baton(env, "abort", "v2", "--direct");
  expect(guessed).toMatchObject({ code: 2, stderr: expect.stringContaining("--context") });
  expect((await shop.get("Release", "v2")).status).toBeUndefined();
  expect((await baton(env, "abort", "v2", "--direct", "--context", context)).code).toBe(0);
});

test("a broken config keeps its senders, and broken senders allow nobody", async () => {
  const sendersOf = async (senders) =>
    (await salvageConfig(scratchFile("config.yaml", { ...TYPO, senders }))).config.senders;
  expect(await sendersOf([{ id: "ci" }])).toEqual([{ id: "ci" }]);
  expect(await sendersOf([{ di: "ci" }])).toEqual([]);
});

test("a broken kubeconfig file stops an abort only if it could have chosen the cluster", async () => {
  const { shop, baton } = await pending();
  const files = [scratchFile("kubeconfig", "contexts: ["), shop.access.engineKubeconfig];
  expect((await baton({ KUBECONFIG: files.join(delimiter) }, "abort", "v2", "--direct")).code).toBe(2);
  expect((await baton({ KUBECONFIG: files.toReversed().join(delimiter) }, "abort", "v2", "--direct")).code).toBe(0);
});
