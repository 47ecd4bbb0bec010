import { ReceiveMessageCommand } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { sqsQueues } from "../../../shared/adapters/queue/sqs.ts";
import { differences } from "../../../shared/core/kubernetes/differences.ts";
import { withoutEchoes, withoutEnvValues } from "../../../shared/core/kubernetes/redaction.ts";
import { inspectHandler } from "../../../shared/engine/inspect/inspect.ts";
import { replayHandler } from "../../../shared/hosts/lambda/replay.ts";
import { runBaton } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, deployment, holdAt } from "../../fixtures/workloads.ts";
import { startSqs } from "../../stand-ins/aws-sqs.ts";

const env = (value: string) => [{ name: "PASSWORD", value }];
const patchOf = (entries: unknown) => ({ spec: { containers: [{ name: "app", env: entries }] } });
const changing = (entries: unknown) => canary(holdAt(20), { change: { patch: patchOf(entries) } });
const start = (spec: object) => ({ action: "START", namespace: "shop", name: "v2", spec });

test("no answer of inspect has a value, and each still names the variable", async () => {
  const shop = await modelShop({});
  const { namespace } = shop;
  await shop.deploy({ pod: { containers: [{ name: "app", image: "web:1", env: env("hunter-old") }] } });
  const spec = changing(env("hunter-new"));
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ spec }) };
  const campaign = {
    releases: [{ name: "web", spec }],
    waves: [{ clusters: [shop.engine.ports.clusters.get().name] }],
  };
  const inspect = inspectHandler(shop.engine.ports);
  const expectNamesOnly = async (question: object) => {
    const reply = JSON.stringify(await inspect({ namespace, ...question }));
    expect(reply, JSON.stringify(question)).toMatch(/^{"answer".*PASSWORD/);
    expect(reply, JSON.stringify(question)).not.toContain("hunter");
  };

  await expectNamesOnly({ ask: "plan", name: "v2", spec });
  await expectNamesOnly({ ask: "plan", name: "v2", spec: changing(null) });
  await expectNamesOnly({ ask: "planCampaign", name: "all", spec: campaign });
  await shop.send({ action: "START", kind: "Campaign", name: "all", spec: campaign, annotations });
  await expect.poll(async () => (await shop.list("Release"))[0]?.status?.phase, { timeout: 20_000 }).toBe("Paused");
  const [{ metadata }] = await shop.list("Release");
  await shop.patch("Release", metadata.name, { metadata: { annotations } });
  for (const question of [
    { ask: "release", name: metadata.name },
    { ask: "releases" },
    { ask: "releases", target: { name: "web" } },
    { ask: "standing", target: { name: "web" } },
    { ask: "recent", scope: "unfinished" },
    { ask: "campaign", name: "all" },
    { ask: "campaigns" },
  ]) {
    await expectNamesOnly(question);
  }
  const { templates } = (await inspect({ ask: "release", namespace, name: metadata.name })).answer.status;
  expect(differences(templates.stable, templates.next).map(({ path }) => path)).toEqual([
    "spec.containers[app].env[PASSWORD].value",
  ]);
}, 60_000);

test.for([
  ["a value", patchOf(env("hunter1")), patchOf(env("hunter2"))],
  ["a variable", patchOf([]), patchOf(env("hunter1"))],
  ["a list", patchOf(undefined), patchOf(env("hunter1"))],
  ["a container", { spec: { containers: [] } }, patchOf(env("hunter1"))],
  ["a repeated name", patchOf([...env("hunter1"), ...env("hunter2")]), patchOf(env("hunter1"))],
  ["an odd name", patchOf([{ name: "PASSWORD].a", value: "hunter1" }]), patchOf([{ name: "PASSWORD].a" }])],
] as const)("a difference in %s shows no value", ([, from, to]) => {
  const shown = JSON.stringify(withoutEnvValues([...differences(from, to), ...differences(to, from)]));
  expect(shown).toContain("PASSWORD");
  expect(shown).not.toContain("hunter");
});

test("what only looks like a variable stays", () => {
  const fromSecret = [{ name: "KEY", valueFrom: { secretKeyRef: { name: "keys", key: "main" } } }];
  const data = {
    labels: { name: "web", env: "prod" },
    changes: [{ path: "metadata.labels.env", from: "test", to: "prod" }],
    match: { header: { name: "x-canary", value: "yes" } },
    query: 'env:requests:rate5m{env="prod"}',
    message: `spec.containers[0].env[0].name: Invalid value: "1": set '{"type":"forward"}'`,
    ...patchOf(fromSecret),
  };
  expect(withoutEnvValues(data)).toEqual(data);
});

test("a value is taken out of a message, unless another field shows it anyway", () => {
  const { message } = withoutEnvValues({
    name: "checkout-v2",
    message: "checkout-v2: the policy forbids hunter-22",
    ...patchOf([...env("hunter-22"), { name: "APP", value: "checkout" }]),
  });
  expect(message).toBe("checkout-v2: the policy forbids (hidden)");
});

const quoted = JSON.stringify(JSON.stringify(deployment({ pod: patchOf(env("hunter}2")).spec })));

test.for([
  [`patch: Invalid value: ${quoted}: unknown field "a[0].b"`, 'patch: Invalid value: "(hidden)'],
  [`patch: Invalid value: ${quoted.slice(0, quoted.indexOf("}2") + 2)}…`, 'patch: Invalid value: "(hidden)'],
  ["map: map[value:hunter2] does not contain declared merge key: name", "map: (hidden) does not contain declared"],
  ['Invalid value: "map[env:[map[vaule:hunter2]]]": unknown field "env[0].vaule"', 'unknown field "env[0].vaule"'],
  ["types are not identical: [[map[name:A value:hunter2]] [x]]", "types are not identical: (hidden)"],
  ['Invalid value: []core.EnvVar{core.EnvVar{Name:"A", Value:"hunter2"}}: no', "Invalid value: []core.EnvVar{core."],
  [`not JSON: Unexpected token 'h', ...""value": hunter2}"... is not valid JSON`, "not JSON: Unexpected token 'h'"],
] as const)("an error loses what it quotes: %s", ([text, kept]) => {
  expect(withoutEchoes(text)).toContain(kept);
  expect(withoutEchoes(text)).not.toContain("hunter");
});

const request = JSON.stringify(start(changing(env("hunter-22"))));
const BODIES = {
  plain: request,
  sns: JSON.stringify({ Type: "Notification", Message: request }),
  eventBridge: `{"detail-type":"x","detail":${request}}`,
  encodedTwice: JSON.stringify(request),
  escaped: request.replace('"env"', '"\\u0065nv"'),
  repeatedKey: request.replace('"hunter-22"}]', '"hunter-22"}],"env":[]'),
  cutShort: request.slice(0, request.indexOf("hunter") + 8),
  cutShortInSns: JSON.stringify({ Type: "Notification", Message: request.slice(0, -9) }),
  yaml: stringify(JSON.parse(request)),
  yamlPatch: JSON.stringify(start(canary([], { change: { patch: stringify(patchOf(env("hunter-22"))) } }))),
  mapping: JSON.stringify(start(changing({ PASSWORD: "hunter-22" }))),
  assignments: JSON.stringify(start(changing(["PASSWORD=hunter-22"]))),
  misspelt: JSON.stringify(start(changing([{ name: "PASSWORD", vaule: "hunter-22" }]))),
  deep: `${"[".repeat(20_000)}${request}${"]".repeat(20_000)}`,
};

test("dead letters are listed without values, however they are written, and replayed with them", async () => {
  const { client: sqs, urlPrefix, stop } = await startSqs("baton-");
  onTestFinished(stop);
  for (const [messageId, body] of Object.entries(BODIES)) {
    const reason = messageId === "plain" ? "a webhook forbids hunter-22" : "map: map[value:hunter-22] has no name";
    await sqsQueues(sqs, urlPrefix).send("requests-dlq", body, { attributes: { messageId, reason } });
  }
  const replay = replayHandler({ sqs, queueUrlPrefix: urlPrefix, config: {}, log: () => {} });
  const dlq = async (...args: string[]) =>
    (await runBaton(["dlq", ...args], { BATON_QUEUE_URL: `${urlPrefix}requests` })).stdout;

  const { letters } = await replay({ queue: "requests" });
  expect(letters).toHaveLength(Object.keys(BODIES).length);
  for (const letter of letters) expect(JSON.stringify(letter), letter.id).not.toContain("hunter");
  expect(letters.find(({ id }) => id === "plain")?.body).toContain('{"name":"PASSWORD","value":"(hidden 1)"}');
  for (const args of ["list", "list -o json", "replay --dry-run -o yaml", "replay -o json"]) {
    const shown = await dlq(...args.split(" "), "--id", "plain", "--queue", "requests");
    expect(shown, args).toContain("plain");
    expect(shown, args).not.toContain("hunter");
  }
  const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl: `${urlPrefix}requests` }));
  expect(JSON.parse(Messages[0]?.Body ?? "")).toMatchObject(JSON.parse(request));
}, 60_000);
