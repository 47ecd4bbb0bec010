// The user's objects. A version is one word: the tag of an image, and the value of a `version` label.
import type { KubeObject } from "../../../shared/core/kubernetes/objects.ts";

export const NAME = "web";
export const PREVIEW = "web-preview";

export interface Manifest extends KubeObject {
  readonly spec?: unknown;
}

export function imageOf(version: string): string {
  return `registry.example/web:${version}`;
}

/** The Services send requests to the container port `http`, which a "renamed" version does not have. */
export function portsOf(version: string) {
  return [{ name: version.includes("renamed") ? "web" : "http", containerPort: 8080 }];
}

export function hasHttpPort(podSpec: unknown): boolean {
  return (podSpec as { containers: { ports?: { name: string }[] }[] }).containers[0]?.ports?.[0]?.name === "http";
}

export function templateOf(version: string, labels: object = {}) {
  const containers = [{ name: "app", image: imageOf(version), ports: portsOf(version) }];
  return { metadata: { labels: { app: NAME, ...labels } }, spec: { containers } };
}

export function deployment(namespace: string, version: string, replicas: number, noHistory = false): Manifest {
  const spec = {
    replicas,
    ...(noHistory && { revisionHistoryLimit: 0 }),
    selector: { matchLabels: { app: NAME } },
    template: templateOf(version),
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace, name: NAME }, spec };
}

/** One of the workloads that a Service target chooses between. */
export function backend(namespace: string, version: string): Manifest {
  const spec = {
    replicas: 1,
    selector: { matchLabels: { app: NAME, version } },
    template: templateOf(version, { version }),
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace, name: `${NAME}-${version}` }, spec };
}

export function service(namespace: string, name: string, version?: string): Manifest {
  const spec = { selector: { app: NAME, ...(version && { version }) }, ports: [{ port: 80, targetPort: "http" }] };
  return { apiVersion: "v1", kind: "Service", metadata: { namespace, name }, spec };
}

export function budget(namespace: string, minAvailable: number): Manifest {
  const spec = { minAvailable, selector: { matchLabels: { app: NAME } } };
  return { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { namespace, name: NAME }, spec };
}

export function autoscaler(namespace: string, by: "memory" | "requests"): Manifest {
  const metric =
    by === "memory"
      ? { type: "Resource", resource: { name: "memory", target: { type: "Utilization", averageUtilization: 80 } } }
      : { type: "External", external: { metric: { name: by }, target: { type: "AverageValue", averageValue: "100" } } };
  const spec = {
    scaleTargetRef: { kind: "Deployment", name: NAME },
    minReplicas: 1,
    maxReplicas: 10,
    metrics: [metric],
  };
  return { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { namespace, name: NAME }, spec };
}

interface Versioned {
  readonly spec?: unknown;
  readonly template?: unknown;
  readonly selector?: { readonly version?: string };
  readonly containers?: readonly { readonly image: string }[];
}

/** The version of a workload, a pod or a Service target, or of the spec or template of one. */
export function versionOf(thing: unknown): string | undefined {
  if (!thing) return undefined;
  const { spec, template, selector, containers } = thing as Versioned;
  return containers ? containers[0]?.image.split(":")[1] : (versionOf(spec ?? template) ?? selector?.version);
}
