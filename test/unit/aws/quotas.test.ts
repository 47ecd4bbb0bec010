import { expect, test } from "vitest";
import { concurrencyOfQueue } from "../../../infra/aws/concurrency.ts";
import { generated } from "../../../infra/aws/generated.ts";
import { BadInput } from "../../../shared/contract/problems.ts";
import { clustersOfShard, isLargeFleet } from "../../../shared/hosts/lambda/fleet.ts";
import { metricLine } from "../../../shared/hosts/lambda/metrics.ts";

const inOwnAccount = (name: string) => ({ eks: { name } });
const inAnother = (name: string, index: number) => ({
  eks: { name, roleArn: `arn:aws:iam::${100_000_000_000 + index}:role/baton-access-ClusterRole-ABCDEFGHIJKL` },
});
const bySecret = (name: string) => ({ kubeconfigSecret: `baton/${name}` });

function stackOf(size: number, cluster) {
  const names = Array.from({ length: size }, (_, index) => `prod-eu-${index}`);
  const clusters = Object.fromEntries(names.map((name, index) => [name, cluster(name, index)]));
  return () =>
    generated({ stage: "prod", region: "us-east-1", config: { clusters }, logLevel: "info", logRetentionDays: 30 });
}

const text = (value: unknown): string =>
  JSON.stringify(value)
    .replace(/\$\{AWS::\w+\}/g, "0".repeat(12))
    .replace(/\{"Fn::Sub":(".*?")\}/g, "$1");

test.each([
  [inOwnAccount, "ClusterRole", (index: number) => `:cluster/prod-eu-${index}"`],
  [inAnother, "IntakeRole", (index: number) => `"${inAnother("", index).eks.roleArn}"`],
  [bySecret, "SweepRole", (index: number) => `:secret:baton/prod-eu-${index}-??????"`],
])("500 clusters fit one stack, each by its own name (%#)", (cluster, role, right) => {
  const { resources, sweepEvents } = stackOf(500, cluster)();
  const policies = resources.Resources[role].Properties.ManagedPolicyArns.map(({ Ref }) =>
    text(resources.Resources[Ref].Properties.PolicyDocument),
  );
  expect(Math.max(...policies.map(({ length }) => length))).toBeLessThanOrEqual(6144);
  const indexes = Array.from({ length: 500 }, (_, index) => index);
  expect(indexes.filter((index) => !policies.some((policy) => policy.includes(right(index))))).toEqual([]);

  const swept = sweepEvents.map(({ schedule }) => clustersOfShard(indexes, schedule.input));
  expect(swept.flat().sort((a, b) => a - b)).toEqual(indexes);
  expect(Math.max(...swept.map(({ length }) => length))).toBe(50);
});

test("a large fleet's alarms read a series that its sweep writes", () => {
  const alarms = Object.values(stackOf(101, inOwnAccount)().resources.Resources)
    .map(({ Properties }) => Properties)
    .filter(({ MetricName }) => MetricName === "Unreachable");
  expect(alarms).toMatchObject([{ AlarmName: "baton-prod-unreachable", Dimensions: [{ Name: "Stage" }] }]);
  const line = JSON.parse(metricLine({ Stage: "prod", Cluster: "eu" }, { Unreachable: 1 }, 0, isLargeFleet(101)));
  expect(line._aws.CloudWatchMetrics[0].Dimensions).toEqual([["Stage", "Cluster"], ["Stage"]]);
});

test("a fleet that IAM could not hold is refused before anything is deployed", () => {
  expect(stackOf(1000, inAnother)).toThrow(BadInput);
  expect(stackOf(1000, inAnother)).toThrow(/IntakeRole would need \d+ policies.*divide the clusters/);
});

test.each([
  [undefined, 80],
  [5000, 80],
  [400, 38],
  [62, 5],
])("with a concurrency of %s, each queue gets %i", (concurrency, each) => {
  expect(concurrencyOfQueue({ concurrency, config: {} })).toBe(each);
});

test("a queue sink may be under a KMS key, which notify can use through SQS alone", () => {
  const events = { ci: { sqs: { queueUrl: "https://sqs.eu-west-1.amazonaws.com/210987654321/ci" } } };
  const { NotifyRole } = generated({ stage: "prod", region: "us-east-1", config: { events } }).resources.Resources;
  expect(NotifyRole.Properties.Policies[0].PolicyDocument.Statement).toContainEqual(
    expect.objectContaining({
      Action: ["kms:GenerateDataKey", "kms:Decrypt"],
      Condition: { StringLike: { "kms:ViaService": "sqs.*" } },
    }),
  );
});
