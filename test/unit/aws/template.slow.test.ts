import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { generated } from "../../../infra/aws/generated.ts";
import { ADDED_RESOURCES } from "../../../infra/aws/quotas.ts";
import { DEFAULT_GROUP } from "../../../infra/kubernetes/rbac.ts";
import { stackFrom } from "../../../scripts/stack-options.ts";
import { FUNCTIONS, MAX_RECEIVES, QUEUES, STEP_FUNCTIONS } from "../../../shared/contract/functions.ts";
import { type ScratchFolder, scratchFolder } from "../../sandbox/scratch-folder.ts";
import { ACCOUNT } from "../../stand-ins/aws.ts";
import {
  allows,
  arnOfRole,
  follow,
  ofType,
  type Properties,
  packageStack,
  rightsOf,
  type Template,
} from "../../stand-ins/aws-template.ts";

// The longest stage and region, so that every name is at its longest.
const STAGE = "abcdefghijklmnop";
const REGION = "ap-southeast-2";
const PREFIX = `baton-${STAGE}-`;
const FLAGS = [
  `--stage ${STAGE} --region ${REGION} --config baton.config.example.yaml --log-retention 90`,
  "--subnets subnet-1,subnet-2 --security-groups sg-1",
].flatMap((flags) => flags.split(" "));

let folder: ScratchFolder;
let template: Template;

const named = (type: string, key: string, name: string): Properties =>
  ofType(template, type).find((each) => each[key] === PREFIX + name) ?? expect.fail(`no ${type} ${name}`);
const lambda = (name: string) => named("Lambda::Function", "FunctionName", name);
const queue = (name: string) => named("SQS::Queue", "QueueName", name);
const role = (name: string) => named("IAM::Role", "RoleName", `${REGION}-${name}`);
const queueArn = (name: string) => `arn:aws:sqs:${REGION}:${ACCOUNT}:${PREFIX}${name}`;

beforeAll(async () => {
  folder = await scratchFolder();
  template = await packageStack(folder.path, FLAGS);
}, 120_000);

afterAll(() => folder.remove());

describe("the packaged template", () => {
  it("has the table's functions and queues, and no others", () => {
    const names = (type: string, key: string) =>
      ofType(template, type)
        .map((each) => each[key].replace(PREFIX, ""))
        .sort();
    expect(names("Lambda::Function", "FunctionName")).toEqual(FUNCTIONS.map(({ name }) => name).sort());
    expect(names("SQS::Queue", "QueueName")).toEqual(QUEUES.flatMap((name) => [name, `${name}-dlq`]).sort());
    expect(follow(template, template.Outputs.RequestsQueueUrl.Value)).toBe(queue("requests"));
  });

  it("has as many resources as the check of its quotas counts", async () => {
    const own = (generated(await stackFrom(FLAGS)) as { resources: Template }).resources.Resources;
    expect(Object.keys(template.Resources)).toHaveLength(Object.keys(own).length + ADDED_RESOURCES);
  });

  it.each(FUNCTIONS)("runs $name as the table says", ({ name, trigger, timeoutSeconds }) => {
    expect(lambda(name)).toMatchObject({
      Handler: `functions/${name}.handler`,
      Code: { S3Key: expect.stringMatching(`/${name}.zip$`) },
      Runtime: "nodejs24.x",
      Architectures: ["arm64"],
      RecursiveLoop: "Allow",
      Timeout: timeoutSeconds,
      VpcConfig: { SubnetIds: ["subnet-1", "subnet-2"], SecurityGroupIds: ["sg-1"] },
    });
    expect(lambda(name)).not.toHaveProperty("ReservedConcurrentExecutions");
    expect(follow(template, lambda(name).Role)).toBe(role(name));
    expect(role(name).RoleName.length).toBeLessThanOrEqual(64);
    expect(ofType(template, "Logs::LogGroup")).toContainEqual({
      LogGroupName: `/aws/lambda/${PREFIX}${name}`,
      RetentionInDays: 90,
    });

    const mappings = ofType(template, "Lambda::EventSourceMapping").filter(
      ({ FunctionName }) => follow(template, FunctionName) === lambda(name),
    );
    const rules = ofType(template, "Events::Rule").filter(
      ({ Targets }) => follow(template, Targets[0].Arn) === lambda(name),
    );
    expect(mappings.map(({ EventSourceArn }) => follow(template, EventSourceArn))).toEqual(
      trigger.on === "queue" ? [queue(trigger.queue)] : [],
    );
    expect(rules.map(({ ScheduleExpression }) => ScheduleExpression)).toEqual(
      trigger.on === "timer" ? ["rate(1 minute)"] : [],
    );
  });

  it("has every queue retried, capped and dead-lettered as Lambda needs", () => {
    const mappings = ofType(template, "Lambda::EventSourceMapping");
    expect(mappings).toHaveLength(QUEUES.length);
    for (const mapping of mappings) {
      const [source, consumer] = [follow(template, mapping.EventSourceArn), follow(template, mapping.FunctionName)];
      expect(mapping.FunctionResponseTypes).toEqual(["ReportBatchItemFailures"]);
      expect(mapping).not.toHaveProperty("MaximumBatchingWindowInSeconds");
      expect(mapping.ScalingConfig.MaximumConcurrency).toBeGreaterThanOrEqual(2);
      expect(source.SqsManagedSseEnabled).toBe(true);
      expect(source.VisibilityTimeout).toBeGreaterThanOrEqual(6 * consumer.Timeout);
      expect(source.RedrivePolicy.maxReceiveCount).toBeGreaterThan(MAX_RECEIVES);
      expect(follow(template, source.RedrivePolicy.deadLetterTargetArn)).toEqual({
        QueueName: `${source.QueueName}-dlq`,
        MessageRetentionPeriod: 14 * 24 * 3600,
        SqsManagedSseEnabled: true,
      });
      for (const action of ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]) {
        expect(allows(follow(template, consumer.Role), action, queueArn(source.QueueName.replace(PREFIX, "")))).toBe(
          true,
        );
      }
    }
  });

  it("lets only the functions' roles send to any queue but requests", () => {
    const senders = (name: string) =>
      ofType(template, "SQS::QueuePolicy")
        .find(({ Queues }) => follow(template, Queues[0]) === queue(name))
        ?.PolicyDocument.Statement.find(
          ({ Effect, Action }: Properties) => Effect === "Deny" && Action.includes("sqs:SendMessage"),
        )?.Condition.ArnNotEquals;
    const roles = { "aws:PrincipalArn": FUNCTIONS.map(({ name }) => arnOfRole(role(name))) };
    expect(senders("requests")).toBeUndefined();
    for (const name of STEP_FUNCTIONS) expect(senders(name)).toEqual(roles);
    for (const name of QUEUES) expect(senders(`${name}-dlq`)).toEqual({ ...roles, "aws:SourceArn": queueArn(name) });
  });

  it("keeps each role to its own job", () => {
    const who = (action: string, resource: string) =>
      FUNCTIONS.map(({ name }) => name).filter((name) => allows(role(name), action, resource));
    expect(who("sqs:SendMessage", queueArn("requests"))).toEqual(["replay"]);
    expect(who("sqs:ReceiveMessage", queueArn("shift-traffic"))).toEqual(["shift-traffic"]);
    expect(who("sqs:SendMessage", queueArn("shift-traffic-dlq"))).toEqual(["shift-traffic"]);
    expect(who("sqs:ReceiveMessage", queueArn("requests-dlq"))).toEqual(["replay"]);
    expect(
      who("secretsmanager:GetSecretValue", `arn:aws:secretsmanager:${REGION}:${ACCOUNT}:secret:baton/lab-2-a1B2c3`),
    ).toEqual([]);

    const carriers = who("sts:AssumeRole", arnOfRole(role("cluster")));
    expect(carriers).not.toContain("replay");
    expect(who("sts:AssumeRole", "arn:aws:iam::210987654321:role/baton")).toEqual(carriers);
    expect(role("cluster").AssumeRolePolicyDocument.Statement).toMatchObject([
      { Condition: { ArnEquals: { "aws:PrincipalArn": carriers.map((name) => arnOfRole(role(name))) } } },
    ]);
  });

  it.each(FUNCTIONS)("gives the code of $name no wildcard without a condition", ({ name }) => {
    const rights = rightsOf(role(name));
    const wild = rights.filter(
      ({ Action, Resource, Condition }) => Action.join().includes("*") || (Resource.includes("*") && !Condition),
    );
    const denied = rights.filter(({ Effect }) => Effect === "Deny");
    expect(denied).toMatchObject([{ Condition: { Null: { "lambda:SourceFunctionArn": "false" } } }]);
    expect(wild.map(({ Action }) => Action)).toEqual(denied.map(({ Action }) => Action));
  });

  it("alarms on every queue and cluster and on a silent sweep, and graphs what it alarms on", () => {
    const alarm = (name: string) => named("CloudWatch::Alarm", "AlarmName", name);
    for (const name of QUEUES) {
      expect(alarm(`dead-letters-${name}`).Dimensions).toEqual([{ Name: "QueueName", Value: `${PREFIX}${name}-dlq` }]);
      expect(alarm(`queue-age-${name}`).Dimensions).toEqual([{ Name: "QueueName", Value: PREFIX + name }]);
    }
    for (const [name, MetricName] of [
      ["errors-intake", "Errors"],
      ["throttles-sweep", "Throttles"],
    ])
      expect(alarm(name)).toMatchObject({ MetricName, Statistic: "Sum", Threshold: 0, EvaluationPeriods: 1 });
    expect(alarm("unreachable-lab").MetricName).toBe("Unreachable");
    expect(alarm("stalled-prod-eu").MetricName).toBe("StalledReleases");
    expect(alarm("sweep-silent").TreatMissingData).toBe("breaching");

    const { widgets } = JSON.parse(named("CloudWatch::Dashboard", "DashboardName", `${REGION}-overview`).DashboardBody);
    const graphed = widgets.flatMap(({ properties }: Properties) => properties.metrics);
    for (const { Namespace, MetricName, Dimensions, AlarmActions } of ofType(template, "CloudWatch::Alarm")) {
      expect(graphed).toContainEqual([Namespace, MetricName, ...Dimensions.flatMap(Object.values)]);
      expect(follow(template, AlarmActions[0]).TopicName).toBe(`${PREFIX}alarms`);
    }
  });

  it("agrees with the templates for a cluster's own side", () => {
    const read = (name: string) =>
      parse(readFileSync(`infra/aws/templates/${name}.yaml`, "utf8"), { logLevel: "error" }).Resources;
    const actions = (properties: Properties) => rightsOf(properties).flatMap(({ Action }) => Action);
    expect(actions(read("cluster-role").Role.Properties)).toEqual(actions(role("cluster")));
    for (const name of ["cluster-role", "access-entry"])
      expect(read(name).AccessEntry.Properties.KubernetesGroups).toEqual([DEFAULT_GROUP]);
  });
});

describe("the options", () => {
  it.each([
    ["--stage prod-eu", "up to 16 of a-z and 0-9"],
    ["--subnets subnet-1", "give both or neither"],
    ["--log-retention 10", "1, 3, 5, 7, 14"],
    ["--stag prod", "the options are: --stage"],
  ])("refuse %s", async (args, fix) => {
    await expect(stackFrom(args.split(" "))).rejects.toThrow(fix);
  });

  it.each([
    ["{dev: {context: kind}}", "clusters.dev.context: a function has no local kubeconfig"],
    ["{dev: {eks: {name: dev, roleArn: baton}}}", "config.yaml:1: clusters.dev.eks.roleArn: is not a role's ARN"],
  ])("refuse the clusters %s", async (clusters, problem) => {
    const file = join(folder.path, "config.yaml");
    writeFileSync(file, `clusters: ${clusters}`);
    await expect(stackFrom(["--config", file])).rejects.toThrow(problem);
  });
});

it("has no statement that is empty of actions or resources, which IAM would refuse", () => {
  const statements = ofType(template, "IAM::Role").flatMap(rightsOf);
  expect(statements.length).toBeGreaterThan(FUNCTIONS.length);
  expect(statements.filter(({ Action, Resource }) => Action.length === 0 || Resource?.length === 0)).toEqual([]);
});
