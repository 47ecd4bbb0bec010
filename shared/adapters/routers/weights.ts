// Dividing one list of weighted backends between stable and the canary, and putting it back together.
import type { Backends, Memo } from "../../core/model/router.ts";

export interface Weighted {
  readonly weight?: number;
}

/** How one route spells its backends, and which two Services matter in it. */
export interface BackendFormat<B extends Weighted> extends Backends {
  /** The backend's Service, if it is one in `namespace`. */
  serviceOf(backend: B): string | undefined;
  portOf(backend: B): number | string | undefined;
  pointedAt(backend: B, service: string): B;
  /** The weight that the data plane gives the backend, which may depend on its being alone in its list. */
  weightOf(backend: B, alone: boolean): number;
  /** Whether a canary that gets nothing is listed all the same. */
  readonly listsIdleCanary?: boolean;
}

/** Backends that share the same requests, and where the user finds them. */
export interface Pool<B> {
  readonly place: string;
  readonly backends: readonly B[];
}

export interface Divided<B> {
  readonly backends: readonly B[];
  /** The user's weight (null for none), where the new ones do not add up to it. */
  readonly overwritten?: number | null;
}

/** How far a share may be from the requested weight, in percentage points. */
const TOLERANCE = 1;

export function backendsFor<B extends Weighted>(service: string, list: readonly B[], format: BackendFormat<B>): B[] {
  return list.filter((backend) => format.serviceOf(backend) === service);
}

/** Stable's backends, but for those that the user switched off with weight 0. */
export function serving<B extends Weighted>(list: readonly B[], format: BackendFormat<B>): B[] {
  return backendsFor(format.stable, list, format).filter((each) => format.weightOf(each, list.length === 1) > 0);
}

/** The list as the user would have it: no canary, and `stable` in place of the Service that it replaces. */
export function rejoin<B extends Weighted>(list: readonly B[], format: BackendFormat<B>, saved?: Memo[string]): B[] {
  const renamed = toStable(list, format.replaces, format);
  const canaries = backendsFor(format.canary, renamed, format);
  if (canaries.length === 0) return renamed;
  // With no stable backend to take its traffic, dropping the canary would drop that traffic too.
  if (backendsFor(format.stable, renamed, format).length === 0) return toStable(renamed, format.canary, format);

  const joined = renamed.flatMap((backend, index) => {
    if (canaries.includes(backend)) return [];
    const copies = canaries.filter((canary) => sourceOf(canary, renamed, format) === index);
    return copies.length === 0 ? backend : { ...backend, weight: total([backend, ...copies], format) };
  });
  return joined.length === 1 ? joined.map((backend) => withSavedWeight(backend, saved, format)) : joined;
}

/** Gives the canary `percent` of stable's traffic, in a list that has no canary. */
export function divide<B extends Weighted>(list: readonly B[], format: BackendFormat<B>, percent: number): Divided<B> {
  const stables = serving(list, format);
  const alone = list.length === 1;
  const backends = list.flatMap((backend) => {
    if (!stables.includes(backend)) return backend;
    const whole = alone ? 100 : format.weightOf(backend, false);
    const part = nearestPart(whole, percent) ?? Math.floor((whole * percent) / 100);
    if (part === 0 && !format.listsIdleCanary) return backend;
    return [
      { ...backend, weight: whole - part },
      { ...format.pointedAt(backend, format.canary), weight: part },
    ];
  });
  return alone && backends.length > 1 ? { backends, overwritten: list[0]?.weight ?? null } : { backends };
}

/** The largest percentage that the canary has in any pool, or undefined if none points at stable. */
export function largestShare<B extends Weighted>(
  pools: readonly Pool<B>[],
  format: BackendFormat<B>,
): number | undefined {
  if (!pools.some(({ backends }) => backendsFor(format.stable, backends, format).length > 0)) return undefined;
  const shares = pools.map(({ backends }) => {
    const stable = total(backendsFor(format.stable, backends, format), format, backends.length === 1);
    const canary = total(backendsFor(format.canary, backends, format), format, backends.length === 1);
    return canary === 0 ? 0 : (100 * canary) / (stable + canary);
  });
  return Math.max(...shares);
}

/** Why the pools cannot give the canary `percent` of stable's traffic. */
export function weightProblem<B extends Weighted>(
  pools: readonly Pool<B>[],
  format: BackendFormat<B>,
  percent: number,
): string | undefined {
  const service = `Service ${format.namespace}/${format.replaces ?? format.stable}`;
  const joined = pools.map(({ place, backends }) => ({ place, backends: rejoin(backends, format) }));
  if (largestShare(joined, format) === undefined) {
    return `no backend points at ${service}; add one, or name the route that serves it in spec.router`;
  }
  if (joined.every(({ backends }) => serving(backends, format).length === 0)) {
    return `every backend for ${service} has weight 0, so there is no traffic to split; give one a weight`;
  }
  for (const { place, backends } of joined.filter((pool) => pool.backends.length > 1)) {
    const wholes = serving(backends, format).map((backend) => format.weightOf(backend, false));
    const coarse = wholes.find((whole) => nearestPart(whole, percent) === undefined);
    if (coarse === undefined) continue;
    return (
      `${place} gives ${service} weight ${coarse} beside other backends, too little to take ${percent}% of; ` +
      `scale up all the weights there, for instance by ${Math.ceil(100 / coarse)}`
    );
  }
  return undefined;
}

/** A user who is kept on one side would be kept from the other backends of a pool too. */
export function sharedPoolProblem<B extends Weighted>(
  pools: readonly Pool<B>[],
  format: BackendFormat<B>,
): string | undefined {
  const shared = pools.find(({ backends }) => {
    const joined = rejoin(backends, format);
    return (
      serving(joined, format).length > 0 &&
      joined.some((each) => format.serviceOf(each) !== format.stable && format.weightOf(each, false) > 0)
    );
  });
  return (
    shared &&
    `${shared.place} has other backends too, whose users stickiness would take; give the Service a rule of its own, or remove stickiness`
  );
}

/** The whole number that is `percent` of `whole` within the tolerance. Only 0 and 100 leave a side with nothing. */
function nearestPart(whole: number, percent: number): number | undefined {
  const exact = (whole * percent) / 100;
  if (Number.isInteger(exact)) return exact;
  const part = Math.min(Math.max(Math.ceil(exact - 0.5), 1), whole - 1);
  const near = part > 0 && Math.abs(100 * part - whole * percent) <= TOLERANCE * whole;
  return near ? part : undefined;
}

/** The index of the stable backend that a canary was copied from: the last one before it, by choice on its port. */
function sourceOf<B extends Weighted>(canary: B, list: readonly B[], format: BackendFormat<B>): number {
  const stables = backendsFor(format.stable, list, format);
  const onPort = stables.filter((stable) => format.portOf(stable) === format.portOf(canary));
  const indexes = (onPort.length > 0 ? onPort : stables).map((stable) => list.indexOf(stable));
  return indexes.findLast((index) => index < list.indexOf(canary)) ?? Math.min(...indexes);
}

function withSavedWeight<B extends Weighted>(backend: B, saved: Memo[string] | undefined, format: BackendFormat<B>): B {
  if (saved === undefined || typeof saved === "string") return backend;
  const { weight: _, ...unweighted } = backend;
  const restored = saved === null ? (unweighted as B) : { ...backend, weight: saved };
  // A stale memo must not switch a backend on or off.
  return format.weightOf(backend, true) > 0 && format.weightOf(restored, true) > 0 ? restored : backend;
}

function toStable<B extends Weighted>(list: readonly B[], service: string | undefined, format: BackendFormat<B>): B[] {
  return list.map((backend) =>
    service !== undefined && format.serviceOf(backend) === service ? format.pointedAt(backend, format.stable) : backend,
  );
}

function total<B extends Weighted>(list: readonly B[], format: BackendFormat<B>, alone = false): number {
  return list.reduce((sum, backend) => sum + format.weightOf(backend, alone), 0);
}
