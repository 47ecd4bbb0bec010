import type { Metric } from "../../../shared/contract/analysis.ts";
import { escapeRegex } from "../../../shared/core/kubernetes/values.ts";
import { type Connections, type Headers, mayHoldCredential } from "../connections.ts";
import type { Field } from "../field.ts";
import { type Arguments, filled } from "./arguments.ts";

/** What a query may call the canary by in Argo. */
export interface Names {
  readonly rollout: string;
  /** Argo's canary Service, unless Baton's has the same name. */
  readonly lostService?: string;
  readonly routed: boolean;
}

export interface Scope {
  readonly args: Arguments;
  readonly names: Names;
  readonly connections: Connections;
}

type MetricQuery = Pick<Metric, "provider" | "query">;

const PROVIDERS = new Map([
  ["prometheus", prometheus],
  ["datadog", datadog],
  ["web", web],
]);

export function metricQueryOf(provider: Field, scope: Scope): MetricQuery | undefined {
  const [settings] = provider.entries();
  if (!settings) throw provider.invalid("is required");
  const convert = PROVIDERS.get(settings.key);
  if (convert) return convert(settings, scope);
  return settings.refuse("only prometheus, datadog and web are imported; write this as a Baton metric or a gate");
}

function prometheus(settings: Field, scope: Scope): MetricQuery | undefined {
  const query = queryOf(settings.at("query"), scope);
  const headers = headersOf(settings, scope);
  settings.at("timeout").waive("a reading has 8 seconds");
  const address = filled(settings.at("address"), scope.args, "");
  const provider =
    address === undefined ? undefined : scope.connections.prometheus(settings.at("address"), address, headers);
  return provider && query ? { provider, query } : undefined;
}

function datadog(settings: Field, scope: Scope): MetricQuery | undefined {
  if (!settings.at("query").present) return settings.refuse("Baton takes one query; write the formula as one");
  const query = queryOf(settings.at("query"), scope);
  settings.at("apiVersion").waive("Baton asks Datadog's v1 query API");
  settings.note("Datadog is read over the time since the last measurement, not over its own interval");
  settings.at("interval").take();
  const aggregator = settings.at("aggregator").text("last");
  if (!/^(avg|sum|min|max|last)$/.test(aggregator)) {
    return settings.at("aggregator").refuse("Baton has avg, sum, min, max and last");
  }
  const provider = scope.connections.datadog(settings, "", JSON.stringify(settings.at("secretRef").take() ?? ""));
  return provider && query ? { provider, query: `${aggregator}(window):${query}` } : undefined;
}

function web(settings: Field, scope: Scope): MetricQuery | undefined {
  if (settings.at("method").text("GET") !== "GET")
    return settings.refuse("Baton's web provider only sends GET; use a gate");
  const url = settings.at("url");
  const headers = headersOf(settings, scope);
  settings.at("timeoutSeconds").waive("a reading has 8 seconds");
  const pointer = pointerOf(settings.at("jsonPath"));
  const [, origin, path = ""] = /^([^/]*\/*[^/?#]*)\/?([^#]*)/.exec(queryOf(url, scope) ?? "") ?? [];
  if (!origin || pointer === undefined) return undefined;
  if (mayHoldCredential(path)) return url.refuse("may hold a credential; send that in a header");
  const provider = scope.connections.server("web", url, origin, headers);
  return provider ? { provider, query: `${path}#${pointer}` } : undefined;
}

function pointerOf(jsonPath: Field): string | undefined {
  const [, path] = /^\{\s*\$?((?:\.[\w-]+|\[\d+\])*)\s*\}$/.exec(jsonPath.text("{$}")) ?? [];
  return (
    path?.replace(/[.[]/g, "/").replaceAll("]", "") ?? jsonPath.refuse("only a plain path like {$.a.b[0]} is imported")
  );
}

function headersOf(settings: Field, { args }: Scope): Headers {
  const headers = settings.at("headers").items();
  const identity = (value: string): string => value.replace(/args\.([\w-]+)/g, (all, name) => args.get(name) ?? all);
  return Object.fromEntries(headers.map((each) => [each.at("key").text(), identity(each.at("value").text())]));
}

/** Leaves a quoted name that only contains the Service's, unless it ends in a port, as a proxy's name for a backend does. */
function withCanaryService(query: string, service: string): string {
  const otherName = String.raw`(["'])(?!${service}\1)[a-z0-9-]+(?<!-\d+)\1`;
  const names = new RegExp(String.raw`${otherName}|(?<![\w{])${service}(?!\w)`, "g");
  return query.replace(names, (found) => (found === service ? "{{canary.service}}" : found));
}

/** A query that kept Argo's names for the canary would measure nothing, or stable. */
function queryOf(field: Field, { args, names }: Scope): string | undefined {
  const written = filled(field, args)?.trim();
  if (written === undefined) return undefined;
  let query = written
    .replace(/rollouts[-_](pod[-_]template[-_]hash)/g, "$1")
    .replace(
      new RegExp(String.raw`(?<![\w.-])${escapeRegex(names.rollout)}-\{\{canary\.hash\}\}-?\.[*+]`, "g"),
      "{{canary.pods}}",
    );
  if (query.includes(`${names.rollout}-{{canary.hash}}`)) {
    return field.refuse("Baton names its canary differently; select it by the pod-template-hash label");
  }
  if (names.lostService) {
    const renamed = withCanaryService(query, names.lostService);
    if (renamed !== query && !names.routed)
      return field.refuse("names the canary Service, which Baton has only with a router");
    query = renamed;
  }
  if (query !== written)
    field.note(
      "now uses Baton's names for the canary's hash label, pods or Service; check that your metrics have them",
    );
  return query;
}
