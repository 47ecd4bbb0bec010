import { formatDuration } from "../../contract/duration.ts";
import type { Reading } from "../../contract/reading.ts";
import type { Window } from "../../core/analysis/metric.ts";
import type { AwsAccess } from "../aws/access.ts";
import type { ReadSecret } from "../aws/secrets.ts";
import type { HttpReply } from "../http/client.ts";
import { type Exchange, exchange } from "../http/exchange.ts";
import { describeRefusal, expectJson, retryAfterSeconds } from "../http/reply.ts";
import type { KubeClient } from "../kube/client.ts";
import type { Timing } from "./needs.ts";

export interface Provider {
  /** Makes a variable's value safe to put into a query. */
  escape(value: string): string;
  /** Never rejects. */
  read(query: string, window: Window): Promise<Reading>;
}

/** One kind of provider. `openProvider` puts its `read` under a deadline, and clears its errors of credentials. */
export interface ProviderDriver extends Pick<Provider, "escape"> {
  read(query: string, window: Window, call: Exchange): Promise<Reading>;
}

export interface ProviderAccess {
  readonly readSecret: ReadSecret;
  readonly aws: AwsAccess;
  /** The cluster whose Services a provider may name. */
  readonly kube?: KubeClient;
}

/** Makes `read` of a function that may throw, hang or quote a credential. */
export function guarded({ readSecret }: ProviderAccess, read: ProviderDriver["read"]): Provider["read"] {
  const ifThrottled = (error: unknown): Reading => {
    if (error instanceof Throttled) return { kind: "throttled", why: error.message, afterSeconds: error.afterSeconds };
    throw error;
  };
  return (query, window) => exchange(readSecret, async (call) => read(query, window, call).catch(ifThrottled), failed);
}

/** The provider has too many requests. */
export class Throttled extends Error {
  readonly afterSeconds: number | undefined;

  constructor(message: string, afterSeconds?: number) {
    super(message);
    this.afterSeconds = afterSeconds;
  }
}

/** The body of a successful reply. Datadog says when to come back in a header of its own. */
export function resultOf(reply: HttpReply): unknown {
  if (reply.status !== 429) return expectJson(reply);
  const after = retryAfterSeconds(reply, Date.now()) ?? (Number(reply.headers.get("x-ratelimit-reset")) || undefined);
  throw new Throttled(describeRefusal(reply), after);
}

export function measured(value: number): Reading {
  return Number.isFinite(value)
    ? { kind: "value", value }
    : noData(`the result is ${value}, as after dividing by zero`);
}

export function noData(why: string): Reading {
  return { kind: "noData", why };
}

export function failed(why: string): Reading {
  return { kind: "error", why };
}

export function onlySeries<Series>(all: readonly Series[], read: (series: Series) => Reading): Reading {
  const [first] = all;
  if (first === undefined) return noData("the query matched no series");
  return all.length > 1 ? noData(`the query matched ${all.length} series; aggregate them into one`) : read(first);
}

/** Reads the window for which data has arrived. Both ends move by one rule, so windows that met still meet. */
export async function whenSettled(
  window: Window,
  { lag, resolution }: Timing,
  read: (settled: Window) => Promise<Reading>,
): Promise<Reading> {
  const settle = (time: number): number => Math.floor((time - lag) / resolution) * resolution;
  const [from, to] = [settle(window.from), settle(window.to)];
  if (from < to) return read({ from, to });
  return noData(`no datapoint ends in this window; use an interval of ${formatDuration(resolution)} or more`);
}
