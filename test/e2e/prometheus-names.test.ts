// The queries that Baton hands out, on a real Prometheus whose other series have names that resemble the canary's.
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { builtInQuery } from "../../cli/import/flagger/query.ts";
import type { Provider } from "../../shared/adapters/providers/provider.ts";
import { canaryName } from "../../shared/core/kubernetes/names.ts";
import { variablesOf } from "../../shared/core/release/variables.ts";
import { takeSample } from "../../shared/engine/observe/sampling.ts";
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

/** Every request of the Release's own sides succeeds, and every other one fails. */
const SERIES = [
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

  function measure(metric: object, namespace = "prod", name = "web") {
    const backends = { stable: "web", canary: "web-canary" };
    const claim = { services: ["web"], canary: canaryName(name, "uid", 1), canaryHash: "7c9b", backends };
    const variables = variablesOf("", { metadata: { namespace }, spec: { target: { name } } } as never, claim as never);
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

  it.each(["web", "web.v2", LONG_NAME])("an imported success rate counts only the canary of %s", async (name) => {
    const query = builtInQuery("request-success-rate", "istio", { isService: false } as never, "1m");
    expect(await measure({ query }, "prod", name)).toEqual({ kind: "value", value: expect.closeTo(100) });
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
