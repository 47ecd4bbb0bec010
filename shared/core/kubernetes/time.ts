/** Milliseconds since the epoch. The core is always told the time; it never reads a clock. */
export type Instant = number;

export function iso(instant: Instant): string {
  return new Date(instant).toISOString();
}

/** A time that was never recorded is before every other. */
export function instant(time: string | undefined): Instant {
  return time === undefined ? Number.NEGATIVE_INFINITY : Date.parse(time);
}
