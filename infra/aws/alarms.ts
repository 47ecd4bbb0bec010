import { FUNCTIONS, type FunctionName, QUEUES, type QueueName } from "../../shared/contract/functions.ts";
import { digest } from "../../shared/core/kubernetes/values.ts";
import { logicalId, physicalName } from "./names.ts";
import { clusterScopes, deadLetters, functionSeries, queueAge, type Series, sweepSeries } from "./series.ts";
import type { Resource, Resources, Stack } from "./stack.ts";

interface Alarm {
  readonly name: string;
  /** What is wrong, and what to do. */
  readonly advice: string;
  readonly series: Series;
  /** The alarm fires once the series has been above this for so many minutes. */
  readonly above: number;
  readonly minutes: number;
  readonly overrides?: object;
}

export function alarmTopic({ alarmTopic }: Stack): string | object {
  return alarmTopic ?? { Ref: "AlarmTopic" };
}

export function alarms(stack: Stack): Resources {
  const all = [
    silentSweep(stack),
    ...QUEUES.flatMap((queue) => queueAlarms(stack, queue)),
    // Whoever invokes a function gets its error.
    ...FUNCTIONS.flatMap(({ name, trigger }) => (trigger.on === "invoke" ? [] : functionAlarms(stack, name))),
    ...clusterScopes(stack).flatMap((cluster) => clusterAlarms(stack, cluster)),
  ];
  const topic = { Type: "AWS::SNS::Topic", Properties: { TopicName: physicalName(stack, "alarms") } };
  return {
    ...(stack.alarmTopic ? {} : { AlarmTopic: topic }),
    // The digest tells apart clusters whose names differ only in what a logical id cannot hold.
    ...Object.fromEntries(
      all.map((alarm) => [logicalId(`${alarm.name}-${digest(alarm.name, 6)}`, "Alarm"), resourceOf(stack, alarm)]),
    ),
  };
}

function silentSweep(stack: Stack): Alarm {
  return {
    name: "sweep-silent",
    advice: "No sweep has finished, so lost batons stay lost. Check the timer and the sweep function's log.",
    series: sweepSeries(stack, "Sweeps"),
    above: 0,
    minutes: 5,
    overrides: { ComparisonOperator: "LessThanOrEqualToThreshold", TreatMissingData: "breaching" },
  };
}

function queueAlarms(stack: Stack, queue: QueueName): Alarm[] {
  return [
    {
      name: `dead-letters-${queue}`,
      advice: `A message on ${queue} was refused or kept failing. See why with: baton dlq list`,
      series: deadLetters(stack, queue),
      above: 0,
      minutes: 1,
    },
    {
      name: `queue-age-${queue}`,
      advice: `A message has waited on ${queue} for over five minutes. Check its function's log and throttles.`,
      series: queueAge(stack, queue),
      above: 300,
      minutes: 2,
    },
  ];
}

function functionAlarms(stack: Stack, name: FunctionName): Alarm[] {
  const atOnce = { above: 0, minutes: 1, overrides: { Statistic: "Sum" } };
  return [
    {
      name: `errors-${name}`,
      advice: `The function ${name} has crashed or timed out. See: aws logs tail /aws/lambda/${physicalName(stack, name)}`,
      series: functionSeries(stack, "Errors", name),
      ...atOnce,
    },
    {
      name: `throttles-${name}`,
      advice: `Lambda has refused to run ${name}. Raise the account's concurrency, or find what else is using it.`,
      series: functionSeries(stack, "Throttles", name),
      ...atOnce,
    },
  ];
}

/** With no cluster, for whichever of them is in trouble. */
function clusterAlarms(stack: Stack, cluster: string | undefined): Alarm[] {
  const [suffix, where] = cluster === undefined ? ["", "a cluster"] : [`-${cluster}`, cluster];
  return [
    {
      name: `unreachable${suffix}`,
      advice: `The sweep cannot list the Releases of ${where}, or runs out of time there. Its log says why.`,
      series: sweepSeries(stack, "Unreachable", cluster),
      above: 0,
      minutes: 3,
    },
    {
      name: `stalled${suffix}`,
      advice: `A Release in ${where} is past its deadline and cannot go on. See why with: baton list --all-clusters`,
      series: sweepSeries(stack, "StalledReleases", cluster),
      above: 0,
      minutes: 2,
      // While the cluster is out of reach there is no count, and no reason to think that the Release has recovered.
      overrides: { TreatMissingData: "ignore" },
    },
  ];
}

function resourceOf(stack: Stack, { name, advice, series, above, minutes, overrides }: Alarm): Resource {
  const Properties = {
    AlarmName: physicalName(stack, name),
    AlarmDescription: advice,
    Namespace: series.namespace,
    MetricName: series.name,
    Dimensions: Object.entries(series.dimensions).map(([Name, Value]) => ({ Name, Value })),
    Statistic: "Maximum",
    Period: 60,
    EvaluationPeriods: minutes,
    ComparisonOperator: "GreaterThanThreshold",
    Threshold: above,
    TreatMissingData: "notBreaching",
    AlarmActions: [alarmTopic(stack)],
    OKActions: [alarmTopic(stack)],
    ...overrides,
  };
  return { Type: "AWS::CloudWatch::Alarm", Properties };
}
