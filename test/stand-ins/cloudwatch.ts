// CloudWatch's GetMetricData and DescribeAlarms on loopback, in the AWS JSON 1.0 protocol. It evaluates no expression.
import type { MetricDataQuery, MetricDataResult } from "@aws-sdk/client-cloudwatch";
import { startWeb, type WebStandIn } from "./web.ts";

export interface CloudWatchWorld {
  /** Datapoints of whichever metric is asked for, by their time in seconds. They are summed. */
  readonly points?: ReadonlyMap<number, number>;
  /** Pages to answer GetMetricData with instead. */
  readonly pages?: readonly (readonly MetricDataResult[])[];
  readonly metricAlarms?: Readonly<Record<string, string>>;
  readonly logAlarms?: Readonly<Record<string, string>>;
  readonly compositeAlarms?: Readonly<Record<string, string>>;
  /** Every call gets this error. */
  readonly error?: { readonly status: number; readonly code: string; readonly message: string };
}

interface MetricsInput {
  readonly StartTime: number;
  readonly EndTime: number;
  readonly MetricDataQueries: readonly MetricDataQuery[];
}

interface AlarmsInput {
  readonly AlarmNames: readonly string[];
  readonly AlarmTypes?: readonly string[];
}

/** Its url is the value for AWS_ENDPOINT_URL_CLOUDWATCH. */
export function startCloudWatch(world: CloudWatchWorld): Promise<WebStandIn> {
  return startWeb(({ headers, body }) => {
    const { error } = world;
    if (error) return { status: error.status, body: { __type: error.code, message: error.message } };
    const input = JSON.parse(body);
    const pages = String(headers["x-amz-target"]).endsWith(".DescribeAlarms")
      ? alarms(input, world)
      : metrics(input, world);
    const index = Number(input.NextToken ?? 0);
    return { body: { ...pages[index], NextToken: index + 1 < pages.length ? String(index + 1) : undefined } };
  });
}

function metrics(
  { StartTime, EndTime, MetricDataQueries }: MetricsInput,
  { pages, points }: CloudWatchWorld,
): object[] {
  if (pages) return pages.map((MetricDataResults) => ({ MetricDataResults, Messages: [] }));
  const { Id, MetricStat, Period = MetricStat?.Period ?? 60 } = MetricDataQueries.at(-1) as MetricDataQuery;
  const start = StartTime - (StartTime % 60);
  const sums = new Map<number, number>();
  for (const [at, value] of points ?? []) {
    const bucket = at - ((at - start) % Period);
    if (at >= start && at < EndTime) sums.set(bucket, (sums.get(bucket) ?? 0) + value);
  }
  const [Timestamps, Values] = [[...sums.keys()].reverse(), [...sums.values()].reverse()];
  return [{ MetricDataResults: [{ Id, Label: Id, StatusCode: "Complete", Timestamps, Values }] }];
}

/** One alarm a page, so that a client that reads one page misses something. */
function alarms({ AlarmNames, AlarmTypes = ["MetricAlarm"] }: AlarmsInput, world: CloudWatchWorld): object[] {
  return AlarmTypes.flatMap((type) =>
    Object.entries(
      { MetricAlarm: world.metricAlarms, CompositeAlarm: world.compositeAlarms, LogAlarm: world.logAlarms }[type] ?? {},
    )
      .filter(([name]) => AlarmNames.includes(name))
      .map(([AlarmName, StateValue]) => ({ [`${type}s`]: [{ AlarmName, StateValue }] })),
  );
}
