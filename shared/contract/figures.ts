const LEAST_DIGITS = 4;
const MOST_DIGITS = 17;

/** A value in few digits, but in enough to stay on its own side of each limit: 0.99989 must not read as 0.9999. */
export function figure(value: number, ...limits: readonly (number | undefined)[]): string {
  return rounded(value, (short) =>
    limits.every((limit) => limit === undefined || sameSide(short(value), value, limit)),
  );
}

/** Two measured values, in enough digits to tell them apart. */
export function figurePair(first: number, second: number): [string, string] {
  const apart = (short: Rounding): boolean => first === second || short(first) !== short(second);
  return [rounded(first, apart), rounded(second, apart)];
}

/** The range to draw values in. It reaches to zero, unless that would squeeze them all into a quarter of it. */
export function rangeOf(values: readonly (number | undefined)[]): { readonly low: number; readonly span: number } {
  const known = values.filter((value) => value !== undefined);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const [bottom, top] = [Math.min(0, low), Math.max(0, high)];
  return high > low && high - low < (top - bottom) / 4
    ? { low, span: high - low }
    : { low: bottom, span: top - bottom || 1 };
}

type Rounding = (value: number) => number;

function rounded(value: number, suffices: (short: Rounding) => boolean): string {
  for (let digits = LEAST_DIGITS; digits < MOST_DIGITS; digits++) {
    const short: Rounding = (each) => Number(each.toPrecision(digits));
    if (suffices(short)) return String(short(value));
  }
  return String(value);
}

function sameSide(a: number, b: number, limit: number): boolean {
  return Math.sign(a - limit) === Math.sign(b - limit);
}
