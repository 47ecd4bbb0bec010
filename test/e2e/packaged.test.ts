import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CreateQueueCommand, ReceiveMessageCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { afterAll, beforeAll, describe, expect, inject, it, vi } from "vitest";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { getRelease } from "../../shared/adapters/kube/releases.ts";
import { FUNCTIONS, STEP_FUNCTIONS } from "../../shared/contract/functions.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import type { KubeObject } from "../../shared/core/kubernetes/objects.ts";
import type { ReplayReply } from "../../shared/hosts/lambda/replay.ts";
import { transportFor } from "../sandbox/connect.ts";
import { condaProgram, findPrograms, type Programs } from "../sandbox/programs.ts";
import { scratchFolder } from "../sandbox/scratch-folder.ts";
import { ACCOUNT, type AwsStandIn, startAws } from "../stand-ins/aws.ts";
import { mapQueue } from "../stand-ins/aws-event-source.ts";
import { type Lambda, startLambda } from "../stand-ins/aws-lambda.ts";
import { type SqsStandIn, startSqs } from "../stand-ins/aws-sqs.ts";
import { allows, arnOfRole, follow, ofType, packageStack, rightsOf, type Template } from "../stand-ins/aws-template.ts";
import { startEks } from "../stand-ins/eks.ts";
import { flattened, secretsManager } from "../stand-ins/secrets-manager.ts";
import { sts } from "../stand-ins/sts.ts";

const PREFIX = "baton-test-";
const REGION = "eu-west-1";
const SLOWLY = { timeout: 90_000, interval: 250 };

const CONFIG = {
  clusters: {
    prod: { eks: { name: "prod" }, namespaces: ["default"], default: true },
    lab: { kubeconfigSecret: "baton/lab", namespaces: ["kube-public"] },
    gone: { eks: { name: "gone" } },
  },
  events: {
    ci: { sqs: { queueUrl: `https://sqs.${REGION}.amazonaws.com/${ACCOUNT}/${PREFIX}outcomes` }, types: ["promoted"] },
  },
};

describe.skipIf(!inject("sandbox"))("the packaged functions on Node 24", () => {
  const identities = sts();
  const lambdas = new Map<string, Lambda>();
  const stops: (() => Promise<unknown>)[] = [];
  let template: Template;
  let aws: AwsStandIn;
  let sqs: SqsStandIn;
  let admin: KubeClient;

  const lambda = (name: string) => lambdas.get(PREFIX + name) as Lambda;
  const linesOf = (name: string) => lambda(name).output.map((line) => JSON.parse(line));
  const request = (body: object) =>
    sqs.client.send(
      new SendMessageCommand({ QueueUrl: `${sqs.urlPrefix}requests`, MessageBody: JSON.stringify(body) }),
    );
  const started = <T extends { stop(): Promise<unknown> }>(running: T): T => {
    stops.unshift(running.stop);
    return running;
  };

  beforeAll(async () => {
    const { path: folder, remove } = await scratchFolder();
    stops.push(remove);
    const config = join(folder, "baton.config.yaml");
    writeFileSync(config, JSON.stringify(CONFIG));
    template = await packageStack(folder, ["--stage", "test", "--region", REGION, "--config", config]);
    const eks = started(await startEks((await findPrograms()) as Programs, "prod", identities));
    eks.accessEntries.add(template.Outputs.ClusterRoleArn.Value);
    admin = new KubeClient(transportFor(eks.sandbox.adminKubeconfig));
    sqs = started(await startSqs(PREFIX));
    const secretsmanager = secretsManager(new Map([["baton/lab", flattened(eks.sandbox.engineKubeconfig)]]));
    aws = started(await startAws({ sts: identities.service, eks: eks.service, sqs: sqs.service, secretsmanager }));
    const host = { node: await condaProgram("node", ["nodejs=24"]), folder, region: REGION, endpoint: aws.url };
    for (const definition of ofType(template, "Lambda::Function")) {
      const session = identities.issue(arnOfRole(follow(template, definition.Role)));
      lambdas.set(definition.FunctionName, started(await startLambda(host, definition, session)));
    }
    started(startMappings());
  }, 300_000);

  afterAll(async () => {
    for (const stop of stops) await stop();
  });

  function startMappings() {
    const stopping = new AbortController();
    const pollers = ofType(template, "Lambda::EventSourceMapping").map(({ EventSourceArn, FunctionName }) =>
      mapQueue(
        sqs.client,
        sqs.urlPrefix.replace(PREFIX, follow(template, EventSourceArn).QueueName),
        lambdas.get(follow(template, FunctionName).FunctionName) as Lambda,
        stopping.signal,
      ),
    );
    return {
      stop() {
        stopping.abort();
        return Promise.all(pollers);
      },
    };
  }

  it("carry a release from the requests queue to promotion", async () => {
    for (const object of workload()) await admin.create(object);
    const outcomes = await sqs.client.send(new CreateQueueCommand({ QueueName: `${PREFIX}outcomes` }));
    const analysis = {
      interval: 1,
      count: 1,
      metrics: [{ name: "restarts", provider: "pods", query: "restarts", max: 0 }],
    };
    const steps = [{ setWeight: 50 }, { pause: { duration: 1 } }, { analysis }];
    const spec = {
      target: { name: "web" },
      change: { images: { app: "web:2" } },
      router: { httpRoute: { name: "web" } },
      drain: 0,
      strategy: { canary: { steps } },
    };
    await request({ action: "START", namespace: "default", name: "web-v2", spec });

    await vi.waitFor(async () => {
      const status = (await getRelease(admin, "default", "web-v2"))?.status;
      expect(status?.phase, status?.message ?? lambda("intake").output.join("\n")).toBe("Succeeded");
    }, SLOWLY);
    expect(await admin.list(KINDS.Deployment, { namespace: "default" })).toMatchObject([
      { metadata: { name: "web" }, spec: { template: { spec: { containers: [{ image: "web:2" }] } } } },
    ]);
    for (const step of STEP_FUNCTIONS) expect(linesOf(step).filter(({ level }) => level === "ERROR")).toEqual([]);
    const { Messages } = await sqs.client.send(
      new ReceiveMessageCommand({ QueueUrl: outcomes.QueueUrl, WaitTimeSeconds: 20 }),
    );
    expect(JSON.parse(Messages?.[0]?.Body ?? "{}")).toMatchObject({
      type: "promoted",
      cluster: "prod",
      name: "web-v2",
    });
  });

  it("answer a caller who has no kubeconfig", async () => {
    const reply = await lambda("inspect").invoke({ ask: "release", namespace: "default", name: "web-v2" });
    expect(reply).toMatchObject({ answer: { status: { phase: "Succeeded" } } });
  });

  it("sweep every cluster that they can reach, and write the metrics that the alarms read", async () => {
    expect(await lambda("sweep").invoke({})).toMatchObject([
      { cluster: "prod", reachable: true, failures: 0 },
      { cluster: "lab", reachable: true, failures: 0 },
      { cluster: "gone", reachable: false },
    ]);
    await vi.waitFor(() => expect(linesOf("sweep").at(-1)).toMatchObject({ Sweeps: 1 }));

    const watched = ofType(template, "CloudWatch::Alarm").filter(({ Namespace }) => Namespace === "Baton");
    const readings = watched.map(({ AlarmName, MetricName, Dimensions }) => {
      const line = linesOf("sweep").find(
        (each) =>
          each._aws?.CloudWatchMetrics[0].Dimensions[0].length === Dimensions.length &&
          Dimensions.every(({ Name, Value }: Record<string, string>) => each[Name ?? ""] === Value),
      );
      return [AlarmName.replace(PREFIX, ""), line?.[MetricName]];
    });
    expect(Object.fromEntries(readings)).toEqual({
      "sweep-silent": 1,
      "unreachable-prod": 0,
      "unreachable-lab": 0,
      "unreachable-gone": 1,
      "stalled-prod": 0,
      "stalled-lab": 0,
      "stalled-gone": undefined,
    });
  });

  it("dead-letter a refused request with its reason, and replay it with its id", async () => {
    const { MessageId: id } = await request({ action: "ABORT", cluster: "mars", namespace: "default", name: "web-v2" });
    const letter = { id, queue: "requests", reason: expect.stringContaining("use one of: prod, lab, gone") };
    const listed = async () => expect((await lambda("replay").invoke<ReplayReply>({})).letters).toMatchObject([letter]);

    await vi.waitFor(listed, SLOWLY);
    expect(await lambda("replay").invoke({ action: "replay", cluster: "mars" })).toMatchObject({ replayed: 1 });
    await vi.waitFor(listed, SLOWLY);
  });

  it("retry a request for a cluster that is out of reach", async () => {
    await request({ action: "ABORT", cluster: "gone", namespace: "default", name: "web-v2" });
    await vi.waitFor(() => {
      expect(lambda("intake").output.join()).toContain("could not describe the EKS cluster gone");
      expect(callsOf("intake").map(({ action }) => action)).toContain("sqs:ChangeMessageVisibility");
    }, SLOWLY);
  });

  const roleOf = (name: string) =>
    ofType(template, "IAM::Role").find(({ RoleName }) => RoleName === `${PREFIX}${REGION}-${name}`) ?? {};
  const callsOf = (name: string) =>
    aws.calls.filter(({ accessKeyId }) => identities.arnOf(accessKeyId) === arnOfRole(roleOf(name)));

  it.each(["intake", ...STEP_FUNCTIONS, "notify", "sweep", "replay", "inspect", "cluster"])(
    "make only calls that the role %s allows",
    (name) => {
      expect(callsOf(name)).not.toEqual([]);
      expect(callsOf(name).filter(({ action, resource }) => !allows(roleOf(name), action, resource))).toEqual([]);
    },
  );

  it("are given no kind of right that neither they nor Lambda use", () => {
    const called = aws.calls.map(({ action }) => action);
    const onTheirBehalf = [
      "logs:CreateLogStream",
      "logs:PutLogEvents",
      "sqs:GetQueueAttributes",
      "kms:Decrypt",
      "kms:GenerateDataKey",
    ];
    const granted = FUNCTIONS.flatMap(({ name }) => rightsOf(roleOf(name))).flatMap(({ Action }) => Action);
    expect(new Set(granted)).toEqual(
      new Set([...called.filter((action) => !action.startsWith("eks:")), ...onTheirBehalf]),
    );
  });

  it("assume the cluster role once for each cluster, however many hops they make", () => {
    for (const name of ["intake", ...STEP_FUNCTIONS]) {
      const assumed = callsOf(name).filter(({ action }) => action === "sts:AssumeRole");
      const clusters = name === "intake" ? 2 : 1;
      expect(assumed.map(({ resource }) => resource)).toEqual(
        Array(clusters).fill(`arn:aws:iam::${ACCOUNT}:role/${PREFIX}${REGION}-cluster`),
      );
    }
  });
});

function workload(): KubeObject[] {
  const metadata = { name: "web", namespace: "default" };
  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "web:1" }] } };
  const route = { parentRefs: [{ name: "gateway" }], rules: [{ backendRefs: [{ name: "web", port: 80 }] }] };
  return [
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas: 2, selector: { matchLabels: labels }, template },
    },
    { apiVersion: "v1", kind: "Service", metadata, spec: { selector: labels, ports: [{ port: 80 }] } },
    { apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute", metadata, spec: route },
  ];
}
