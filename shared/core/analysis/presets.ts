// Queries for the metrics that proxies publish by themselves. A request fails if it is answered with a 5xx.
import type { Metric, Preset } from "../../contract/analysis.ts";

type Source = Preset["source"];

/** One side's requests, in a provider's language. */
interface Queries {
  readonly total: string;
  readonly bad: string;
  /** In milliseconds. */
  latency(percentile: number): string;
}

interface Series {
  readonly requests: string;
  readonly failed: string;
  readonly buckets: string;
  readonly inSeconds?: boolean;
  /** Alternatives, each of which selects `{{side.…}}`'s series. */
  readonly selectors: readonly string[];
}

/** The counter by which a Prometheus shows that it scrapes each source. */
export const REQUEST_COUNTERS = {
  traefik: "traefik_service_requests_total",
  nginx: "nginx_ingress_controller_requests",
  istio: "istio_requests_total",
  linkerd: "response_total",
  envoyGateway: "envoy_cluster_upstream_rq_xx",
} as const;

export function providerKindFor(source: Source): "cloudwatch" | "prometheus" {
  return source === "alb" ? "cloudwatch" : "prometheus";
}

function seriesOf(source: keyof typeof REQUEST_COUNTERS, hasWorkloads: boolean): Omit<Series, "requests"> {
  switch (source) {
    case "traefik":
      return {
        failed: 'code=~"5.."',
        buckets: "traefik_service_request_duration_seconds_bucket",
        inSeconds: true,
        selectors: ['service=~"{{side.traefikService}}"'],
      };
    case "nginx":
      return {
        failed: 'status=~"5.."',
        buckets: "nginx_ingress_controller_request_duration_seconds_bucket",
        inSeconds: true,
        // Prometheus renames a label that its scrape configuration sets too.
        selectors: [
          ["", ""],
          ["exported_", ""],
          ["exported_", "exported_"],
        ].map(
          ([namespace, service]) =>
            `${namespace}namespace="{{namespace}}", ${service}service="{{stable.service}}", canary=~"{{side.nginxUpstream}}"`,
        ),
      };
    case "istio":
      return {
        failed: 'response_code=~"5.."',
        buckets: "istio_request_duration_milliseconds_bucket",
        selectors: [
          hasWorkloads
            ? 'reporter=~"destination|waypoint", destination_workload_namespace="{{namespace}}", destination_workload="{{side.workload}}"'
            : 'reporter="source", destination_service_namespace="{{namespace}}", destination_service_name="{{side.service}}"',
        ],
      };
    case "linkerd":
      return {
        failed: 'classification="failure"',
        buckets: "response_latency_ms_bucket",
        // The kubelet's probes and the scrapes of the proxy itself are no requests of users.
        selectors: [
          'direction="inbound", namespace="{{namespace}}", pod=~"{{side.pods}}", authz_name!="probe", target_port!="4191"',
        ],
      };
    case "envoyGateway":
      return {
        failed: 'envoy_response_code_class="5"',
        buckets: "envoy_cluster_upstream_rq_time_bucket",
        selectors: ['envoy_cluster_name=~"{{side.envoyCluster}}"'],
      };
  }
}

function promQueries({ requests, failed, buckets, inSeconds, selectors }: Series): Queries {
  const over = (series: string, more = ""): string =>
    selectors.map((labels) => `increase(${series}{${labels}${more}}[{{window}}])`).join(" or ");
  return {
    total: `sum(${over(requests)})`,
    // A counter that has never counted has no series.
    bad: `(sum(${over(requests, `, ${failed}`)}) or vector(0))`,
    latency: (percentile) =>
      `${inSeconds ? "1000 * " : ""}histogram_quantile(${percentile / 100}, sum by (le) (${over(buckets)}))`,
  };
}

function albQueries(): Queries {
  const metric = (name: string, statistic: string): string =>
    `METRIC(AWS/ApplicationELB, ${name}, ${statistic}, LoadBalancer="{{loadBalancer}}", TargetGroup="{{side.targetGroup}}")`;
  return {
    total: metric("RequestCount", "Sum"),
    bad: `FILL(${metric("HTTPCode_Target_5XX_Count", "Sum")}, 0)`,
    latency: (percentile) => `1000 * ${metric("TargetResponseTime", `p${percentile}`)}`,
  };
}

/** The metric with the queries that its preset stands for. */
export function withPresetQueries(metric: Metric, hasWorkloads: boolean): Metric {
  if (!metric.preset) return metric;
  const { source, measure, percentile = 99 } = metric.preset;
  const { total, bad, latency } =
    source === "alb"
      ? albQueries()
      : promQueries({ requests: REQUEST_COUNTERS[source], ...seriesOf(source, hasWorkloads) });
  if (measure === "errors") return { ...metric, compare: { bad, total, margin: 0.01 } };
  const query = measure === "latency" ? latency(percentile) : `1 - ${bad} / ${total}`;
  return { ...metric, query: query.replaceAll("{{side.", "{{canary.") };
}
