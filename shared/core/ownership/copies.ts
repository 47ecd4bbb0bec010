import type { Deployment, Labels, PodTemplate, Service, ServiceSpec } from "../kubernetes/objects.ts";
import { pick, same } from "../kubernetes/values.ts";
import { claimOf, type Release, templatesOf } from "../model/release.ts";
import { OWNER_LABEL } from "./marks.ts";

/** Keeps a canary that someone deletes in being until its traffic has left. */
export const CANARY_FINALIZER = "baton.dev/canary";

/** The Release's `drain`, for the sweep to honour if the Release is gone. */
export const DRAIN_ANNOTATION = "baton.dev/drain";

/** Keys by which some other tool would take a copy for its own, prune it, or publish it. */
const CLAIMING_KEY = new RegExp(
  [
    "^app\\.kubernetes\\.io/(managed-by|instance)$",
    "^(heritage|chart)$",
    "(^|\\.)(helm\\.sh|argoproj\\.io|fluxcd\\.io|k14s\\.io|k8s\\.sigs\\.io|baton\\.dev)/",
    "^(kubectl|applyset|deployment|service(\\.beta)?|external-dns(\\.alpha)?)\\.kubernetes\\.io/",
    "^config\\.k8s\\.io/",
  ].join("|"),
);

function unclaimed(entries: Labels | undefined): Labels | undefined {
  return pick(entries, (key) => !CLAIMING_KEY.test(key));
}

function ownership({ metadata, spec }: Release): { labels: Labels; annotations: Labels } {
  const annotations: Labels = spec.drain === undefined ? {} : { [DRAIN_ANNOTATION]: String(spec.drain) };
  return { labels: { [OWNER_LABEL]: metadata.uid }, annotations };
}

/** At 0 replicas, and with no owner reference: a foreground delete would collect its pods under traffic. */
export function canaryDeployment(release: Release, target: Deployment, name: string): Deployment {
  const template = templatesOf(release).next as PodTemplate;
  const extra = release.spec.canaryMetadata;
  const own = ownership(release);
  return {
    apiVersion: target.apiVersion,
    kind: target.kind,
    metadata: {
      name,
      namespace: target.metadata.namespace,
      labels: { ...unclaimed(target.metadata.labels), ...own.labels },
      annotations: own.annotations,
      finalizers: claimOf(release).guardCanary ? [CANARY_FINALIZER] : undefined,
    },
    spec: {
      replicas: 0,
      selector: target.spec.selector,
      minReadySeconds: target.spec.minReadySeconds,
      progressDeadlineSeconds: target.spec.progressDeadlineSeconds,
      template: {
        ...template,
        metadata: {
          ...template.metadata,
          labels: { ...template.metadata?.labels, ...extra?.labels },
          annotations: pick({ ...template.metadata?.annotations, ...extra?.annotations }, () => true),
        },
      },
    },
  };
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
  const metadata = { name, namespace, labels: unclaimed(labels), annotations: unclaimed(annotations) };
  return { apiVersion: original.apiVersion, kind: original.kind, metadata, spec: portable(spec) };
}

/** `<service>-canary`. One that a dead Release left behind is taken over. */
export function canaryService(release: Release, original: Service, spec: ServiceSpec, existing?: Service): Service {
  if (existing?.metadata.labels?.[OWNER_LABEL] === release.metadata.uid) return respecified(existing, spec);
  const copy = serviceCopy(original, claimOf(release).backends?.canary ?? "", spec);
  const own = ownership(release);
  const labels = { ...copy.metadata.labels, ...own.labels };
  const annotations = { ...copy.metadata.annotations, ...own.annotations };
  const base = existing ? respecified(existing, spec) : copy;
  return { ...base, metadata: { ...base.metadata, labels, annotations } };
}
