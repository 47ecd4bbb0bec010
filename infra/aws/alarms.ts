import { QUEUES, type QueueName } from "../../shared/contract/functions.ts";
import { digest } from "../../shared/core/kubernetes/values.ts";
import { logicalId, physicalName } from "./names.ts";
import { deadLetters, queueAge, type Series, sweepSeries } from "./series.ts";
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
    ...Object.keys(stack.config.clusters ?? {}).flatMap((cluster) => clusterAlarms(stack, cluster)),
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

function clusterAlarms(stack: Stack, cluster: string): Alarm[] {
  return [
    {
      name: `unreachable-${cluster}`,
      advice: `The sweep cannot list the Releases of ${cluster}, or runs out of time there. Its log says why.`,
      series: sweepSeries(stack, "Unreachable", cluster),
      above: 0,
      minutes: 3,
    },
    {
      name: `stalled-${cluster}`,
      advice: `A Release in ${cluster} is past its deadline and cannot go on. See why with: baton list -A`,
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
