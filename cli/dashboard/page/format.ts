import { formatAge } from "../../../shared/contract/duration.ts";
import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import type { Address, Group } from "../api.ts";

export const GROUP_TITLES: Readonly<Record<Group, string>> = {
  trouble: "In trouble",
  person: "Needs a person",
  running: "In progress",
  recent: "Recent",
};

/** The resource's NAME on the command line. */
export function titleOf({ kind, name }: Address): string {
  return kind === "Campaign" ? `campaign/${name}` : name;
}

/** An age in its largest unit only, such as "3h ago". */
export function ago(then: Instant, now: Instant): string {
  return `${formatAge(now - then)} ago`;
}

export function clock(time: Instant | string): string {
  return new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" });
}

export function day(time: Instant): string {
  return new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

/** The engine writes its times in UTC, to the millisecond. */
export function withLocalTimes(text: string): string {
  return text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => `${day(Date.parse(time))} ${clock(time)}`);
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
