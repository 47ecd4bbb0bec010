/** Seconds as a number, or text such as "90", "90s", "1h30m" or "2d". */
export type Duration = number | string;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"] as const;

export const DURATION_PATTERN = /^(?:(\d+)|(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?)$/;

const UNITS = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
] as const;

/** NaN for anything that is not a duration. */
export function millis(duration: Duration): number {
  const match = duration === "" ? null : DURATION_PATTERN.exec(String(duration));
  if (!match) return Number.NaN;
  if (match[1] !== undefined) return Number(match[1]) * SECOND;
  return UNITS.reduce((sum, [, size], index) => sum + Number(match[index + 2] ?? 0) * size, 0);
}

/** The shortest spelling, rounded up to a whole second. */
export function formatDuration(milliseconds: number): string {
  let rest = Math.ceil(Math.max(0, milliseconds) / SECOND) * SECOND;
  let text = "";
  for (const [unit, size] of UNITS) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || "0s";
}

/** In its largest unit only, as kubectl gives an age: "3h". */
export function formatAge(milliseconds: number): string {
  return formatDuration(milliseconds).replace(/(?<=\D).*/, "");
}
