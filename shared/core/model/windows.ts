import { DAY, DAYS, HOUR, MINUTE } from "../../contract/duration.ts";
import { badField, type FieldPath } from "../../contract/problems.ts";
import type { Freeze, Windows } from "../../contract/windows.ts";
import { type Instant, iso } from "../kubernetes/time.ts";

/** Why nothing may start or grow now, and until when. */
export interface Closure {
  readonly until: string;
  readonly why: string;
}

/** What a zone's clocks show, as if it were UTC. Windows are written in it, so they follow daylight saving. */
type WallTime = number;

const WEEK = 7 * DAY;
const FIRST_MONDAY = 4 * DAY;

/** No zone moves its clocks by more, so a wall time that is further off cannot come sooner than this before it. */
const LARGEST_SHIFT = 2 * HOUR;

const MAX_LEAPS = 20_000;

const formats = new Map<string, Intl.DateTimeFormat>();

function wallTime(at: Instant, timeZone = "UTC"): WallTime {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT(?:([-+−])(\d\d):(\d\d))?/.exec(format.format(at)) ?? [];
  return at + (sign === "+" ? 1 : -1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

function sinceMidnight(clockTime: string): number {
  return Number(clockTime.slice(0, 2)) * HOUR + Number(clockTime.slice(3)) * MINUTE;
}

/** 0 within a window. */
function untilAllowed({ allow }: Windows, wall: WallTime): number {
  const waits = (allow ?? [{}]).flatMap(({ days = DAYS, from = "00:00", to = "24:00" }) => {
    const length = (sinceMidnight(to) - sinceMidnight(from) + DAY) % DAY || DAY;
    return days.map((day) => {
      const open = (wall - FIRST_MONDAY - DAYS.indexOf(day) * DAY - sinceMidnight(from)) % WEEK;
      return open < length ? 0 : WEEK - open;
    });
  });
  return Math.min(...waits);
}

/** How far off an edge of a freeze is: by the zone's clocks, unless it has an offset of its own. */
function untilEdge(edge: string, wholeDay: boolean, at: Instant, wall: WallTime): number {
  if (/T.*(Z|[-+]\d\d:\d\d)$/.test(edge)) return Date.parse(edge) - at;
  return edge.includes("T") ? Date.parse(`${edge}Z`) - wall : Date.parse(edge) + (wholeDay ? DAY : 0) - wall;
}

function untilThaw({ from, to }: Freeze, at: Instant, wall: WallTime): number {
  return untilEdge(from, false, at, wall) > 0 ? 0 : Math.max(0, untilEdge(to, true, at, wall));
}

function nextOpening(windows: Windows, now: Instant): Instant {
  let at = now;
  for (let leaps = 0; leaps < MAX_LEAPS; leaps++) {
    const wall = wallTime(at, windows.timeZone);
    const wait = Math.max(
      untilAllowed(windows, wall),
      ...(windows.freeze ?? []).map((each) => untilThaw(each, at, wall)),
    );
    if (wait === 0) break;
    // Clocks that are about to go back may show a window again that has just closed.
    const steady = wallTime(at + LARGEST_SHIFT, windows.timeZone) - wall === LARGEST_SHIFT;
    // Then, and near the end, it goes by the minute, which is right whatever the clocks do there.
    at += steady && wait > LARGEST_SHIFT ? wait - LARGEST_SHIFT : Math.min(wait, MINUTE - (at % MINUTE));
  }
  return at;
}

/** Undefined while the windows are open. */
export function closure(windows: Windows | undefined, now: Instant): Closure | undefined {
  const opening = windows ? nextOpening(windows, now) : now;
  if (!windows || opening === now) return undefined;
  const { timeZone = "UTC", freeze = [] } = windows;
  const frozen = freeze.find((each) => untilThaw(each, now, wallTime(now, timeZone)) > 0);
  const cause = frozen ? `Frozen${frozen.reason ? ` (${frozen.reason})` : ""}` : "Outside the release windows";
  const local = iso(wallTime(opening, timeZone)).slice(0, 16).replace("T", " ");
  return { until: iso(opening), why: `${cause}. It goes on at ${local} ${timeZone}.` };
}

export function checkWindows(windows: Windows | undefined, at: FieldPath): void {
  for (const [index, { from, to }] of (windows?.freeze ?? []).entries()) {
    const near = Date.parse(from.slice(0, 10));
    const wall = wallTime(near, windows?.timeZone);
    if (untilEdge(to, true, near, wall) > untilEdge(from, false, near, wall)) continue;
    throw badField([...at, "freeze", index, "to"], "is not after from, so nothing would be frozen");
  }
}
