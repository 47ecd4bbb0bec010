// The queries that Baton hands out, on a real Prometheus whose other series have names that resemble the canary's.

import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import type { Provider } from "../../shared/adapters/providers/provider.ts";
import { ROUTERS } from "../../shared/adapters/routers/index.ts";
import { withPresetQueries } from "../../shared/core/analysis/presets.ts";
import { canaryName } from "../../shared/core/kubernetes/names.ts";
import { variablesOf } from "../../shared/core/release/variables.ts";
import { takeSample } from "../../shared/engine/observe/sampling.ts";
import { httpRoute, nginxIngress } from "../fixtures/routes.ts";
import { findPrometheus, startPrometheus } from "../sandbox/prometheus.ts";
import { startWeb } from "../stand-ins/web.ts";
import { open } from "../unit/providers/open.ts";

const text = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const [SUCCESS, ERRORS] = parse(text("examples/analysis.yaml")).spec.strategy.canary.steps[1].analysis.metrics;

/** Traefik's `service` label for a backend of an HTTPRoute: as 3.7.1 writes it, and with the route's name in front. */
const LABELS = {
  prod: (namespace: string, service: string) => `${namespace}-${service}-http-80@kubernetesgateway`,
  live: (namespace: string, service: string) =>
    `httproute-${namespace}-web-gw-default-gw-ep-web-0-af329269dd38031b03e3-svc-${namespace}-${service}-0@kubernetesgateway`,
};
const LONG_NAME = "checkout-recommendations-frontend-eu";

const traefik = (service: string, code: number) =>
  `traefik_service_requests_total{code="${code}",method="GET",protocol="http",service="${service}"}`;
const istio = (namespace: string, workload: string, code: number) =>
  `istio_requests_total{reporter="destination",destination_workload_namespace="${namespace}",destination_workload="${workload}",response_code="${code}"}`;

const preset = (source: string, measure: string, hasWorkloads = true) =>
  withPresetQueries({ preset: { source, measure } } as never, hasWorkloads);

/** Each source's counter, its histogram with the bound of 100 ms, its labels for one backend, and those for an answer. */
const PUBLISHED = {
  traefik: [
    "traefik_service_requests_total",
    "traefik_service_request_duration_seconds",
    0.1,
    ({ namespace, service }) => `service="${LABELS.prod(namespace, service)}"`,
    (code) => `code="${code}"`,
  ],
  nginx: [
    "nginx_ingress_controller_requests",
    "nginx_ingress_controller_request_duration_seconds",
    0.1,
    ({ namespace, service, main }) =>
      `namespace="ingress",exported_namespace="${namespace}",service="${main}",canary="${service === main ? "" : `${namespace}-${service}-80`}"`,
    (code) => `status="${code}"`,
  ],
  istio: [
    "istio_requests_total",
    "istio_request_duration_milliseconds",
    100,
    ({ namespace, workload }) =>
      `reporter="destination",destination_workload_namespace="${namespace}",destination_workload="${workload}"`,
    (code) => `response_code="${code}"`,
  ],
  linkerd: [
    "response_total",
    "response_latency_ms",
    100,
    ({ namespace, pod }) => `direction="inbound",namespace="${namespace}",pod="${pod}"`,
    (code) => `classification="${code === 200 ? "success" : "failure"}"`,
  ],
  envoyGateway: [
    "envoy_cluster_upstream_rq_xx",
    "envoy_cluster_upstream_rq_time",
    100,
    ({ namespace, service, main }) =>
      `envoy_cluster_name="httproute/${namespace}/${main}/rule/0/backend/${service === main ? 0 : 1}"`,
    (code) => `envoy_response_code_class="${code / 100}"`,
  ],
};
const SOURCES = Object.keys(PUBLISHED);

/** Half of the requests of the canary of shop/web fail and none of stable's. Those of its namesakes all fail, and are slow. */
const PRESET_SERIES = Object.values(PUBLISHED).flatMap(([counter, histogram, bound, backend, answer]) =>
  [
    ["shop", "web"],
    ["preshop", "web"],
    ["shop", "web-api"],
  ].flatMap(([namespace, main], other) => {
    const stable = { namespace, main, service: main, workload: main, pod: `${main}-5d4f-x` };
    const canary = {
      ...stable,
      service: `${main}-canary`,
      workload: canaryName(main, "uid", 1),
      pod: `${main}-7c9b-x`,
    };
    const answers = other
      ? [
          [stable, 500],
          [canary, 500],
        ]
      : [
          [stable, 200],
          [canary, 200],
          [canary, 500],
        ];
    return [
      ...answers.map(([side, code]) => `${counter}{${backend(side)},${answer(code)}}`),
      ...[...(other ? [] : [bound]), "+Inf"].map((le) => `${histogram}_bucket{${backend(canary)},le="${le}"}`),
    ];
  }),
);

/** What the callers' Istio proxies count. Both sides of a StatefulSet are one workload, so only the Service tells them apart. */
const CALLERS_SERIES = [
  ["source", "data", "web", 200],
  ["source", "data", "web-canary", 200],
  ["source", "data", "web-canary", 500],
  ["source", "predata", "web-canary", 500],
  ["destination", "data", "web-canary", 500],
].map(
  ([reporter, namespace, service, code]) =>
    `istio_requests_total{reporter="${reporter}",destination_workload="web",destination_service_namespace="${namespace}",destination_service_name="${service}",response_code="${code}"}`,
);

/** Every request of the Release's own sides succeeds, and every other one fails. */
const SERIES = [
  ...PRESET_SERIES,
  ...CALLERS_SERIES,
  ...Object.entries(LABELS).flatMap(([own, label]) =>
    ["web", "web-canary"].flatMap((side) => [
      traefik(label(own, side), 200),
      ...[`pre${own}`, `pre-${own}`, `my-svc-${own}`, `${own}-eu`].map((other) => traefik(label(other, side), 500)),
      ...[`${side}-api`, `${side}-2`, `${side}-http`, `old-${side}`].map((other) => traefik(label(own, other), 500)),
      traefik(`${own}-${side}-80@kubernetes`, 500),
    ]),
  ),
  ...["web", "web.v2", LONG_NAME].map((target) => istio("prod", canaryName(target, "uid", 1), 200)),
  ...["web-canary-api", canaryName("web-v2", "uid", 1)].map((other) => istio("prod", other, 500)),
  'http_requests_total{namespace="prod",app="web.v2",pod_template_hash="7c9b",code="200"}',
  'http_requests_total{namespace="preprod",app="web-v2",pod_template_hash="7c9b",code="500"}',
];

const program = await findPrometheus();

describe.skipIf(!program)("beside names that resemble the Release's", () => {
  const stops: (() => Promise<void>)[] = [];
  let provider: Provider;

  async function measure(metric: object, namespace = "prod", name = "web") {
    const backends = { namespace, stable: "web", canary: "web-canary" };
    const revisions = { canaryHash: "7c9b", canaryReplicaSet: "web-7c9b", stableHash: "5d4f" };
    const claim = { services: ["web"], canary: canaryName(name, "uid", 1), ...revisions, backends };
    const route = httpRoute(undefined, { namespace });
    route.spec.rules = [{ backendRefs: [{ name: "web" }, { name: "web-canary" }] }];
    const variables = {
      ...variablesOf("", { metadata: { namespace }, spec: { target: { name } } } as never, claim as never),
      ...(await ROUTERS.nginxIngress.readVariables(nginxIngress(undefined, { namespace }), backends)),
      ...(await ROUTERS.httpRoute.readVariables(route, backends)),
    };
    const window = { from: Date.now() - 30_000, to: Date.now() };
    return takeSample(Promise.resolve([provider, variables]), metric as never, window);
  }

  beforeAll(async () => {
    let scrapes = 0;
    const target = await startWeb(() => {
      const count = 100 * ++scrapes;
      const body = SERIES.map((series) => `${series} ${count}\n`).join("");
      return { headers: { "content-type": "text/plain; version=0.0.4" }, body };
    });
    stops.push(target.stop);
    const { url, stop } = await startPrometheus(program ?? "", [new URL(target.url).host]);
    stops.push(stop);
    provider = await open({ prometheus: { url } });
    while ((await measure({ query: "sum(rate(http_requests_total[30s]))" })).kind !== "value") await setTimeout(200);
  });
  afterAll(() => Promise.all(stops.map((stop) => stop())));

  it.each(Object.keys(LABELS))("the example's queries count only its own requests, in %s", async (namespace) => {
    expect(await measure(SUCCESS, namespace)).toEqual({ kind: "value", value: 1 });
    expect(await measure(ERRORS, namespace)).toMatchObject({ look: { canary: { bad: 0 }, stable: { bad: 0 } } });
  });

  it("the example's success rate sees its own failures", async () => {
    expect(await measure(SUCCESS, "pre-prod")).toEqual({ kind: "value", value: 0 });
  });

  it("the query of docs/providers.md leaves out the same pod template in another namespace", async () => {
    const [query] = /^sum\(increase\(http_requests_total.*$/m.exec(text("docs/providers.md")) ?? [];
    expect(await measure({ query })).toEqual({ kind: "value", value: 0 });
    expect(await measure({ query }, "preprod")).toSatisfy(({ value }) => value > 0);
  });

  it.each(["web", "web.v2", LONG_NAME])("Istio's success rate counts only the canary of %s", async (name) => {
    expect(await measure(preset("istio", "successRate"), "prod", name)).toEqual({ kind: "value", value: 1 });
  });

  it.each(SOURCES)("the presets of %s count each side's own requests", async (source) => {
    const measured = (name: string) => measure(preset(source, name), "shop");
    expect(await measured("successRate")).toEqual({ kind: "value", value: expect.closeTo(0.5) });
    expect(await measured("latency")).toEqual({ kind: "value", value: expect.closeTo(99) });
    const { canary, stable } = (await measured("errors")).look;
    expect([canary.bad / canary.total, stable.bad, stable.total > 0]).toEqual([expect.closeTo(0.5), 0, true]);
  });

  it("Istio's presets tell the sides of a StatefulSet apart by their Services", async () => {
    const measured = (name: string) => measure(preset("istio", name, false), "data");
    expect(await measured("successRate")).toEqual({ kind: "value", value: expect.closeTo(0.5) });
    const { canary, stable } = (await measured("errors")).look;
    expect([canary.bad / canary.total, stable.bad, stable.total > 0]).toEqual([expect.closeTo(0.5), 0, true]);
  });

  it("a dot in a name matches only a dot", async () => {
    const query = 'count(http_requests_total{app=~"{{target}}"})';
    expect(await measure({ query }, "prod", "web.v2")).toEqual({ kind: "value", value: 1 });
  });
});

it("docs/analysis.md shows the example's queries", () => {
  const page = text("docs/analysis.md").replace(/\s+/g, " ");
  for (const query of [SUCCESS.query, ERRORS.compare.bad, ERRORS.compare.total]) expect(page).toContain(query);
});
