import { expect } from "vitest";
import { bodyOf } from "../../sandbox/connect.ts";
import type { Service } from "../kinds.ts";
import { deployment, refusal, type Scenario, service, type TestNamespace } from "./scenario.ts";

/** Waits until the Service `web` has these endpoints: readiness by pod name. */
function expectEndpoints(ns: TestNamespace, expected: Record<string, boolean>): Promise<void> {
  return ns.eventually(async () => {
    const slices = await ns.list("EndpointSlice", { labelSelector: "kubernetes.io/service-name=web" });
    const endpoints = slices.flatMap((slice) => slice.endpoints ?? []);
    const readiness = endpoints.map(({ targetRef, conditions }) => [targetRef.name, conditions.ready]);
    expect(Object.fromEntries(readiness)).toEqual(expected);
  });
}

function route(...parents: string[]): { spec: object } {
  return {
    spec: { parentRefs: parents.map((name) => ({ name })), rules: [{ backendRefs: [{ name: "web", port: 80 }] }] },
  };
}

export function declareNetworking(scenario: Scenario): void {
  scenario("a Service's clusterIP is its own and stays", async (ns) => {
    const web = await ns.create("Service", "web", service());
    const { clusterIP } = web.spec;
    expect(clusterIP).toMatch(/^10\./);
    expect(bodyOf<Service>(await ns.put({ ...web, ...service() })).spec.clusterIP).toBe(clusterIP);
    expect(await ns.post("Service", "copy", service({ clusterIP }))).toMatchObject(refusal(422, "Invalid"));
    expect((await ns.patch("Service", "web", { spec: { clusterIP: "10.96.250.250" } })).status).toBe(422);
    expect((await ns.create("Service", "headless", service({ clusterIP: "None" }))).spec.clusterIP).toBe("None");
    expect((await ns.post("Service", "x".repeat(64), service())).status).toBe(422);
  });

  scenario("endpoints follow the selector and the pods", async (ns) => {
    await ns.create("Service", "web", service());
    for (const image of ["good", "unready", "unschedulable"]) {
      const spec = { containers: [{ name: "app", image }] };
      await ns.create("Pod", image, { metadata: { labels: { app: "web", image } }, spec });
    }
    await expectEndpoints(ns, { good: true, unready: false });
    await ns.change("Service", "web", { spec: { selector: { image: "good" } } });
    await expectEndpoints(ns, { good: true });
    await ns.delete("Pod", "good");
    await expectEndpoints(ns, {});
  });

  scenario("a named targetPort that no pod has leaves ready endpoints with no port", async (ns) => {
    const ports = (...targets: string[]) =>
      targets.map((name, index) => ({ name, port: 80 + index, targetPort: name }));
    const expectPorts = (names: string[]) =>
      ns.eventually(async () => {
        const slices = (await ns.list("EndpointSlice")).filter(({ endpoints }) => endpoints?.[0]?.conditions.ready);
        expect(slices.map((slice) => (slice.ports ?? []).map(({ name }) => name))).toEqual([names]);
      });
    await ns.create("Service", "web", service({ ports: ports("http", "admin") }));
    const containers = [{ name: "app", image: "good", ports: [{ name: "http", containerPort: 8080 }] }];
    await ns.create("Pod", "a", { metadata: { labels: { app: "web" } }, spec: { containers } });
    await expectPorts(["http"]);
    await ns.change("Service", "web", { spec: { ports: ports("admin") } });
    await expectPorts([]);
  });

  scenario("a Service's labels reach its EndpointSlices, with or without endpoints", async (ns) => {
    await ns.create("Service", "web", service());
    await ns.create("Pod", "a", {
      metadata: { labels: { app: "web" } },
      spec: { containers: [{ name: "app", image: "good" }] },
    });
    await expectEndpoints(ns, { a: true });
    for (const [mark, app] of [
      ["1", "web"],
      ["2", "none"],
      ["3", "none"],
      ["4", "web"],
    ]) {
      await ns.change("Service", "web", { metadata: { labels: { mark } }, spec: { selector: { app } } });
      const labels = { mark, "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io" };
      const slices = await ns.eventually(async () => {
        const found = await ns.list("EndpointSlice");
        expect(found).toMatchObject([{ metadata: { labels } }]);
        return found;
      });
      expect(slices.flatMap(({ endpoints }) => endpoints ?? [])).toHaveLength(app === "web" ? 1 : 0);
    }
  });

  scenario("a deleted Service takes its EndpointSlices with it", async (ns) => {
    await ns.create("Deployment", "web", deployment("web:1"));
    await ns.create("Service", "web", service());
    await ns.eventually(async () =>
      expect((await ns.list("EndpointSlice")).flatMap((s) => s.endpoints ?? [])).toHaveLength(2),
    );
    await ns.delete("Service", "web");
    await ns.eventually(async () => expect(await ns.list("EndpointSlice")).toEqual([]));
  });

  for (const kind of ["HTTPRoute", "GRPCRoute"] as const) {
    scenario(`each parent reports on a ${kind}`, async (ns) => {
      const expectParent = (name: string, accepted: object, resolved: object) =>
        ns.eventually(async () => {
          const conditions = [
            { type: "Accepted", ...accepted },
            { type: "ResolvedRefs", ...resolved },
          ];
          expect((await ns.read(kind, "web")).status?.parents).toMatchObject([{ parentRef: { name }, conditions }]);
        });
      await ns.create(kind, "unheard", route("silent"));
      await ns.create(kind, "web", route("gw"));
      await expectParent(
        "gw",
        { status: "True", observedGeneration: 1 },
        { status: "False", reason: "BackendNotFound" },
      );
      await ns.create("Service", "web", service());
      await expectParent("gw", { status: "True" }, { status: "True" });
      await ns.change(kind, "web", route("refusing"));
      await expectParent("refusing", { status: "False", observedGeneration: 2 }, { status: "True" });
      expect((await ns.read(kind, "unheard")).status).toBeUndefined();
    });
  }
}
