// Set BATON_TEST_CRDS to hold the routers to the upstream schemas, with their defaults and validation rules.
import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, inject, it } from "vitest";
import type { KubeRequest } from "../../shared/adapters/kube/transport.ts";
import { ROUTERS } from "../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../shared/contract/release-spec.ts";
import type { KubeObject } from "../../shared/core/kubernetes/objects.ts";
import { NO_SPLIT, type Routed, type Split } from "../../shared/core/model/router.ts";
import { ROUTE_BUILDERS, type RuleSketch } from "../fixtures/routes.ts";
import { bodyOf, transportFor } from "../sandbox/connect.ts";

const sandbox = inject("sandbox");
const namespace = `routers-${randomUUID().slice(0, 8)}`;

const header = { header: { name: "X-Canary", value: "yes" } };
const cookie = { cookie: { name: "track", value: "v1.2" } };
const WEIGHTS: Split[] = [0, 1, 50, 100].map((weight) => ({ ...NO_SPLIT, weight }));
const MATCHES_AND_MIRRORS: Split[] = [
  { weight: 0, matches: [header], mirror: 100 },
  { weight: 10, matches: [header, cookie], mirror: 25 },
  { weight: 10, matches: [header], mirror: 0, sticky: { cookie: "side", token: "t", maxAgeSeconds: 60 } },
];

const filters = [{ type: "RequestHeaderModifier", requestHeaderModifier: { add: [{ name: "via", value: "edge" }] } }];
const mirror = { type: "RequestMirror", requestMirror: { backendRef: { name: "audit", port: 80 } } };
const SETTINGS: Record<RouterName, object> = {
  httpRoute: { name: "cart", filters: [...filters, mirror], timeouts: { request: "5s" } },
  grpcRoute: { name: "cart", filters: [...filters, mirror] },
  istioVirtualService: { name: "cart", timeout: "5s", retries: { attempts: 2 } },
  albIngress: { targetGroupStickinessConfig: { enabled: true, durationSeconds: 60 } },
};

function rulesFor(name: RouterName, serviceNamespace?: string): RuleSketch[] {
  const web = { name: "web", namespace: serviceNamespace };
  // A rule that leaves everything to the schema's defaults.
  const bare = name.endsWith("Route") && { matches: undefined, backendRefs: [{ ...web, port: 80 }] };
  return [
    { on: "cart", to: [{ ...web, port: 8080 }], extra: SETTINGS[name] },
    {
      on: "shared",
      to: [
        { ...web, weight: 70 },
        { name: "api", weight: 30 },
      ],
    },
    { to: [web], extra: { ...bare } },
  ];
}

describe.skipIf(!sandbox)("routes on a real API server", () => {
  let call: (request: KubeRequest) => Promise<KubeObject>;

  beforeAll(async () => {
    const send = transportFor(sandbox?.adminKubeconfig ?? "");
    call = async (request) => bodyOf(await send({ ...request, query: { fieldValidation: "Strict" } }));
    await call({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name: namespace } } });
  });

  it.each<[RouterName, string?]>([
    ["httpRoute"],
    ["httpRoute", "elsewhere"],
    ["grpcRoute"],
    ["istioVirtualService"],
    ["istioVirtualService", "elsewhere"],
    ["albIngress"],
  ])("stores what %s writes, unchanged (%#)", async (name, serviceNamespace) => {
    const router = ROUTERS[name];
    const backends = { namespace: serviceNamespace ?? namespace, stable: "web", canary: "web-canary" };
    const path = `/apis/${router.kind.apiVersion}/namespaces/${namespace}/${router.kind.plural}`;
    const body = ROUTE_BUILDERS[name](rulesFor(name, serviceNamespace), { name: serviceNamespace ?? "web", namespace });
    const original = await call({ method: "POST", path, body });
    let stored: Routed = { route: original, memo: {} };

    for (const split of [...WEIGHTS, ...(name === "albIngress" ? [] : MATCHES_AND_MIRRORS), undefined]) {
      // In another namespace the shared rule forbids a header route, but its shape must be as valid.
      const shared = split?.sticky || (serviceNamespace && split?.matches.length);
      const refusal = shared ? expect.stringMatching(/other backends|keep no cookies/) : undefined;
      expect(split && router.check(stored.route, backends, split)).toEqual(refusal);
      const { route, memo } = router.set(stored, backends, split);
      // A patch needs no resourceVersion, which the sandbox's gateway moves whenever it writes a status.
      const patch = { method: "PATCH", contentType: "application/merge-patch+json", body: written(route) } as const;
      stored = { route: await call({ ...patch, path: `${path}/${body.metadata.name}` }), memo };
      expect(written(stored.route)).toEqual(written(route));
      expect(router.set(stored, backends, split)).toEqual(stored);
      expect(router.share(stored.route, backends)).toBeCloseTo(split?.weight ?? 0, 0);
    }
    expect(written(stored.route)).toEqual(written(original));
  });
});

function written({ metadata: { annotations }, spec }: KubeObject & { spec?: unknown }): object {
  return { metadata: { annotations }, spec };
}
