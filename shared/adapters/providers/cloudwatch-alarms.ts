import { type DescribeAlarmsInput, type MetricAlarm, paginateDescribeAlarms } from "@aws-sdk/client-cloudwatch";
import type { CloudWatchAlarmsConfig } from "../../contract/config/providers.ts";
import type { Reading } from "../../contract/reading.ts";
import type { AwsAccess } from "../aws/access.ts";
import { allPages, cloudWatchClient } from "./cloudwatch-client.ts";
import { failed, measured, noData, type ProviderDriver } from "./provider.ts";

type Alarm = Pick<MetricAlarm, "AlarmName" | "StateValue">;

const MAX_NAMES = 100;

export function alarmsProvider(config: CloudWatchAlarmsConfig, aws: AwsAccess): ProviderDriver {
  return {
    escape: (value) => value.replace(/[\\,\n]/g, "\\$&"),
    async read(query, _window, call) {
      // Composite and log alarms are left out unless they are asked for.
      const input = {
        AlarmNames: namesIn(query),
        AlarmTypes: ["MetricAlarm", "CompositeAlarm", "LogAlarm"],
      } satisfies DescribeAlarmsInput;
      const client = cloudWatchClient(config.region, aws, call);
      const pages = await allPages(paginateDescribeAlarms({ client }, input));
      const alarms = pages.flatMap(({ MetricAlarms = [], CompositeAlarms = [], LogAlarms = [] }) => [
        ...MetricAlarms,
        ...CompositeAlarms,
        ...LogAlarms,
      ]);
      return interpret(input.AlarmNames, alarms);
    },
  };
}

function namesIn(query: string): string[] {
  const written = query.match(/(?:[^\\,\n]|\\.)+/gs) ?? [];
  const names = new Set(written.map((name) => name.trim().replace(/\\(.)/gs, "$1")).filter(Boolean));
  // With no name, CloudWatch would describe every alarm in the account.
  if (names.size < 1 || names.size > MAX_NAMES) throw new Error(`give 1 to ${MAX_NAMES} alarm names, between commas`);
  return [...names];
}

function interpret(names: readonly string[], alarms: readonly Alarm[]): Reading {
  const states = new Map(alarms.map(({ AlarmName, StateValue }) => [AlarmName, StateValue]));
  const unknown = names.filter((name) => !states.has(name));
  if (unknown.length > 0) return failed(`check the name and region: CloudWatch has no alarm ${unknown.join(", ")}`);
  const firing = names.filter((name) => states.get(name) === "ALARM");
  const unsure = names.filter((name) => states.get(name) !== "OK");
  // An alarm that fires must not be hidden by another that lacks data.
  if (firing.length > 0 || unsure.length === 0) return measured(firing.length);
  return noData(`INSUFFICIENT_DATA in ${unsure.join(", ")}`);
}
