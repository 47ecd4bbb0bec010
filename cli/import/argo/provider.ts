import type { Metric } from "../../../shared/contract/analysis.ts";
import { type Headers, mayHoldCredential } from "../connections.ts";
import type { Field } from "../field.ts";
import { filled, secretAt, secretsIn, withValues } from "./arguments.ts";
import { jobOf } from "./job.ts";
import { portableArguments, portableText, type Scope } from "./renaming.ts";

type MetricQuery = Pick<Metric, "provider" | "query" | "job">;

const VERIFIED =
  "Baton verifies the certificate of a URL; trust its CA with NODE_EXTRA_CA_CERTS, or name a service in the config";

const ADDRESS = /^([^/]*\/*[^/?#]*)\/?([^#]*)/;

const PROVIDERS = new Map<string, (settings: Field, scope: Scope) => MetricQuery | undefined>([
  ["job", jobOf],
  ["prometheus", prometheus],
  ["datadog", datadog],
  ["web", web],
]);

export function metricQueryOf(provider: Field, scope: Scope): MetricQuery | undefined {
  const [settings] = provider.entries();
  if (!settings) throw provider.invalid("is required");
  const convert = PROVIDERS.get(settings.key);
  if (convert) return convert(settings, scope);
  return settings.refuse("only job, prometheus, datadog and web are imported; write this as a Baton metric or a gate");
}

function prometheus(settings: Field, scope: Scope): MetricQuery | undefined {
  const query = queryOf(settings.at("query"), scope);
  const headers = headersOf(settings, scope);
  settings.at("timeout").waive("a reading has 8 seconds");
  settings.at("insecure").waive(VERIFIED);
  const secret = secretAt(settings.at("address"), scope.args);
  const address = secret ? "" : filled(settings.at("address"), scope.args, "");
  if (address === undefined) return undefined;
  const provider = secret
    ? scope.connections.undisclosed("prometheus", settings.at("address"), secret, headers)
    : scope.connections.prometheus(settings.at("address"), address, headers);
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
  settings.at("insecure").waive(VERIFIED);
  const pointer = pointerOf(settings.at("jsonPath"));
  const secret = secretAt(url, scope.args);
  if (secret) {
    const provider = scope.connections.undisclosed("web", url, secret, headers);
    return provider && pointer !== undefined ? { provider, query: `#${pointer}` } : undefined;
  }
  const address = queryOf(url, scope) ?? "";
  const whole = withValues(address, portableArguments(scope));
  // The provider's own address cannot have an argument.
  const [, origin, path = ""] = ADDRESS.exec(ADDRESS.exec(address)?.[1]?.includes("{{") ? whole : address) ?? [];
  if (!origin || pointer === undefined) return undefined;
  if (mayHoldCredential(ADDRESS.exec(whole)?.[2] ?? ""))
    return url.refuse("may hold a credential; send that in a header");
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
  return Object.fromEntries(
    headers.map((each) => {
      const [header, value] = [each.at("key").text(), each.at("value").text()];
      const secrets = secretsIn(value, args);
      for (const { name, key } of secrets)
        each.note(
          `the header ${header} has the key ${key} of Secret ${name}; put it in the variable that the config names`,
        );
      return [header, JSON.stringify([withValues(value, args), secrets])];
    }),
  );
}

function queryOf(field: Field, scope: Scope): string | undefined {
  return portableText(field, scope, "query")?.trim();
}
