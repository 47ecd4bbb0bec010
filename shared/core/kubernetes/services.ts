import type { Labels, Service, ServiceSpec } from "./objects.ts";
import { pick, same } from "./values.ts";

/** Keys by which some other tool would take a copy for its own, prune it, or publish it. */
const CLAIMING_KEY = new RegExp(
  [
    "^app\\.kubernetes\\.io/(managed-by|instance)$",
    "^(heritage|chart)$",
    "(^|\\.)(helm\\.sh|argoproj\\.io|fluxcd\\.io|k14s\\.io|k8s\\.sigs\\.io|baton\\.dev)/",
    "^(kubectl|applyset|deployment|service(\\.beta)?|external-dns(\\.alpha)?)\\.kubernetes\\.io/",
    "^config\\.k8s\\.io/",
    "(^|\\.)cert-manager\\.io/|^kubernetes\\.io/tls-acme$",
  ].join("|"),
);

export function unclaimed(entries: Labels | undefined): Labels | undefined {
  return pick(entries, (key) => !CLAIMING_KEY.test(key));
}

/** A copy's labels. Admission often demands the standard ones, so they stay, with values that no other tool takes for its own. */
export function copiedLabels(labels: Labels = {}): Labels | undefined {
  const standard = Object.entries(labels).flatMap(([key, value]) => {
    if (key === "app.kubernetes.io/managed-by" || key === "heritage") return [[key, "baton"]];
    if (key === "app.kubernetes.io/instance") return [[key, `baton.${value}`.slice(0, 63).replace(/[-_.]+$/, "")]];
    return key === "helm.sh/chart" || key === "chart" ? [[key, value]] : [];
  });
  return pick({ ...unclaimed(labels), ...Object.fromEntries(standard) }, () => true);
}

/** What belongs to one Service alone, or makes sense only for one that faces outwards. */
const NOT_COPIED = /^(clusterIPs?|externalIPs|externalTrafficPolicy|healthCheckNodePort|.*[lL]oadBalancer.*)$/;

/** The spec as a copy may have it. A copy is never a NodePort or a LoadBalancer, and a headless one stays so. */
export function portable(spec: ServiceSpec): ServiceSpec {
  return {
    ...pick(spec, (key) => !NOT_COPIED.test(key)),
    type: spec.type === "ExternalName" ? "ExternalName" : "ClusterIP",
    clusterIP: spec.clusterIP === "None" ? "None" : undefined,
    ports: spec.ports?.map(({ nodePort: _, ...port }) => port),
  };
}

/** The copy with another spec, and with the addresses that it was given. */
export function respecified(copy: Service, spec: ServiceSpec): Service {
  if (same(portable(copy.spec), portable(spec))) return copy;
  const { clusterIP, clusterIPs } = copy.spec;
  const addresses = spec.type === "ExternalName" || !clusterIP ? {} : { clusterIP, clusterIPs };
  return { ...copy, spec: { ...portable(spec), ...addresses } };
}

export function serviceCopy(original: Service, name: string, spec: ServiceSpec): Service {
  const { namespace, labels, annotations } = original.metadata;
  const metadata = { name, namespace, labels: copiedLabels(labels), annotations: unclaimed(annotations) };
  return { apiVersion: original.apiVersion, kind: original.kind, metadata, spec: portable(spec) };
}
