import type { Metric } from "../../../shared/contract/analysis.ts";
import { dnsLabel, number } from "../../../shared/contract/fields.ts";
import { mayHoldCredential } from "../connections.ts";
import type { Conversion } from "../conversion.ts";
import type { Field } from "../field.ts";
import { goDuration } from "../values.ts";
import { builtInQuery, type Names, queryOf } from "./query.ts";

export interface Context {
  readonly conversion: Conversion;
  readonly names: Names;
  /** Flagger's name for the mesh or ingress. */
  readonly provider: string;
}

type MetricQuery = Pick<Metric, "provider" | "query" | "preset">;

const SUCCESS_RATE = "request-success-rate";

export function metricOf(metric: Field, context: Context): Metric | undefined {
  const name = metric.at("name").text();
  const probe = metricQueryOf(metric, name, context);
  const range = metric.at("thresholdRange");
  const threshold = metric.at("threshold").read(number);
  const isFloor = name === SUCCESS_RATE && !metric.at("templateRef").present;
  const limits = range.present
    ? { min: range.at("min").read(number), max: range.at("max").read(number) }
    : { [isFloor ? "min" : "max"]: threshold ?? 0 };
  if (range.present) metric.at("threshold").waive("thresholdRange takes its place, as in Flagger");
  if (Object.values(limits).every((limit) => limit === undefined))
    return range.refuse("has no min or max, and Baton needs one");
  // Flagger's success rate is a percentage.
  const shares = Object.entries(limits).map(([key, limit]) => [key, limit && Number((limit / 100).toPrecision(12))]);
  const scaled = probe?.preset?.measure === "successRate" ? Object.fromEntries(shares) : limits;
  return probe ? { name, ...probe, ...scaled } : metric.refuse(`metric ${name} is left out`);
}

function metricQueryOf(metric: Field, name: string, context: Context): MetricQuery | undefined {
  const { conversion, names } = context;
  const window = metric.at("interval").read(goDuration) ?? "1m";
  const variables = new Map([["interval", window]]);
  for (const each of metric.at("templateVariables").entries()) {
    const value = each.text();
    if (!mayHoldCredential(each.key)) variables.set(`variables.${each.key}`, value);
  }
  if (metric.at("templateRef").present) return templateQuery(metric.at("templateRef"), variables, context);
  const isBuiltIn = name === SUCCESS_RATE || name === "request-duration";
  const source = (["istio", "nginx"] as const).find((each) => each === context.provider);
  let probe: Omit<MetricQuery, "provider"> | undefined;
  if (metric.at("query").present) {
    const query = queryOf(metric.at("query"), names, variables);
    probe = query ? { query } : undefined;
  } else if (isBuiltIn && source && names.isDaemonSet) {
    metric.refuse(
      `${source}'s series do not tell a DaemonSet's two versions apart; give it a MetricTemplate that selects by pod`,
    );
  } else if (isBuiltIn && source) {
    metric.note("a built-in metric became a preset, which looks back to the last measurement");
    probe = { preset: { source, measure: name === SUCCESS_RATE ? "successRate" : "latency" } };
  } else if (isBuiltIn && /^(kubernetes|gatewayapi)/.test(context.provider) && !names.isService) {
    metric.note("a built-in metric is written out as a query; check that your Prometheus has its series");
    probe = { query: builtInQuery(name, window) };
  } else metric.refuse("Baton has no query for this metric with this provider; give it a MetricTemplate");
  const server = conversion.root.at("spec", "metricsServer");
  const provider = probe && conversion.connections.prometheus(server, server.text(""));
  return provider ? { provider, ...probe } : undefined;
}

function templateQuery(
  reference: Field,
  variables: Map<string, string>,
  { conversion, names }: Context,
): MetricQuery | undefined {
  const name = reference.at("name").text();
  const manifest = conversion.find("MetricTemplate", name, reference.at("namespace").read(dnsLabel));
  if (!manifest) return reference.refuse(`MetricTemplate ${name} is not in the file; add it`);
  const template = conversion.open(manifest).at("spec");
  const settings = template.at("provider");
  const type = settings.at("type").text();
  if (type !== "prometheus" && type !== "datadog") {
    template.take();
    return settings
      .at("type")
      .refuse("only prometheus and datadog are imported; write this as a Baton metric or a gate");
  }
  const query = queryOf(template.at("query"), names, variables);
  const address = settings.at("address");
  const secret = settings.at("secretRef", "name").text("");
  if (type === "datadog") {
    const provider = conversion.connections.datadog(address, address.text(""), secret);
    template.note("Datadog's points since the last measurement are averaged, or summed for a count");
    return provider && query
      ? { provider, query: query.includes(".as_count()") ? `sum(window):${query}` : query }
      : undefined;
  }
  const headers = Object.fromEntries(
    settings
      .at("headers")
      .entries()
      .map((each) => [each.key, JSON.stringify(each.take())]),
  );
  const provider = conversion.connections.prometheus(address, address.text(""), {
    ...headers,
    ...(secret && { Authorization: secret }),
  });
  return provider && query ? { provider, query } : undefined;
}
