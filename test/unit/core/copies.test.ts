import { expect, test } from "vitest";
import type { Service } from "../../../shared/core/kubernetes/objects.ts";
import { respecified, serviceCopy } from "../../../shared/core/kubernetes/services.ts";

const PORT = { name: "http", port: 80, targetPort: 8080 };
const BASE = { type: "ClusterIP", selector: { app: "web" }, ports: [PORT] };
const ADDRESS = { clusterIP: "10.96.0.7", clusterIPs: ["10.96.0.7"] };
const DUAL = { ipFamilyPolicy: "RequireDualStack", ipFamilies: ["IPv6", "IPv4"] };
const DUAL_ADDRESS = { clusterIP: "fd00::7", clusterIPs: ["fd00::7", "10.96.0.7"] };
const OUTWARD = { ...ADDRESS, ports: [{ ...PORT, nodePort: 30080 }], externalTrafficPolicy: "Local" };
const BALANCER = {
  healthCheckNodePort: 30081,
  allocateLoadBalancerNodePorts: true,
  loadBalancerClass: "example.com/lb",
  loadBalancerIP: "192.0.2.1",
  loadBalancerSourceRanges: ["192.0.2.0/24"],
};

function serviceWith(spec: object, metadata: object = {}): Service {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web", ...metadata },
    spec: { ...BASE, ...spec },
  } as Service;
}

test.each([
  [
    "ClusterIP",
    { ...ADDRESS, externalIPs: ["192.0.2.9"], sessionAffinity: "ClientIP" },
    { sessionAffinity: "ClientIP" },
  ],
  ["headless", { clusterIP: "None", clusterIPs: ["None"] }, { clusterIP: "None" }],
  ["NodePort", { ...OUTWARD, type: "NodePort" }, {}],
  ["LoadBalancer", { ...OUTWARD, ...BALANCER, type: "LoadBalancer" }, {}],
  ["dual-stack", { ...DUAL, ...DUAL_ADDRESS }, DUAL],
  [
    "ExternalName",
    { type: "ExternalName", externalName: "a.example" },
    { type: "ExternalName", externalName: "a.example" },
  ],
])("a copy of a %s Service takes nothing that is allocated to it", (_, given, kept) => {
  const original = serviceWith(given);
  const before = structuredClone(original);
  expect(serviceCopy(original, "web-canary", original.spec).spec).toEqual({ ...BASE, ...kept });
  expect(original).toEqual(before);
});

test("a copy keeps both of its own addresses when it takes another spec", () => {
  const next = serviceWith({
    ...DUAL,
    clusterIP: "fd00::8",
    clusterIPs: ["fd00::8", "10.96.0.8"],
    selector: { v: "2" },
  });
  const { spec } = respecified(serviceWith({ ...DUAL, ...DUAL_ADDRESS }), next.spec);
  expect(spec).toEqual({ ...BASE, ...DUAL, ...DUAL_ADDRESS, selector: { v: "2" } });
});

test("a copy gives up its address to become an ExternalName", () => {
  const { spec } = serviceWith({ type: "ExternalName", externalName: "a.example" });
  expect(respecified(serviceWith(ADDRESS), spec).spec).toEqual(spec);
});

test("a copy has nothing by which another tool would prune it or publish it", () => {
  const labels = { team: "shop", "app.kubernetes.io/managed-by": "Helm", "kustomize.toolkit.fluxcd.io/name": "a" };
  const annotations = { "argocd.argoproj.io/tracking-id": "a", "external-dns.alpha.kubernetes.io/hostname": "a" };
  const original = serviceWith({}, { labels, annotations, uid: "1" });
  expect(serviceCopy(original, "copy", original.spec).metadata).toEqual({
    name: "copy",
    labels: { team: "shop", "app.kubernetes.io/managed-by": "baton" },
  });
});
