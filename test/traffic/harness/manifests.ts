// An app that answers every request with its version, and does what any app must to lose none.
import { canary, deployment } from "../../fixtures/workloads.ts";
import type { Settings } from "./settings.ts";

/** How long a proxy may take to stop sending to a pod. */
export const GRACE_SECONDS = 5;

const SERVE = `
echo ok > /site/healthz
case $VERSION in
  faulty*) ;;
  unready*) rm /site/healthz ;;
  failing*) mkdir /site/cgi-bin; printf '#!/bin/sh\\necho "Status: 500 Failing"; echo' > /site/cgi-bin/index.cgi; chmod +x /site/cgi-bin/* ;;
  *) echo "version $VERSION" > /site/index.html ;;
esac
exec httpd -f -p 8080 -h /site`;

export interface Workload {
  readonly name?: string;
  /** One that starts with `faulty` becomes ready, and answers 404. With `failing` it answers 500, and with `unready` it is never ready. */
  readonly version?: string;
  readonly replicas?: number;
  /** More fields for the Deployment's spec. */
  readonly spec?: object;
  /** Fails its readiness probe while it terminates, for a proxy that goes on using a pod until then. */
  readonly signsOff?: boolean;
}

export function workload(
  { image, pullPolicy }: Settings,
  { version = "v1", replicas = 3, signsOff, ...rest }: Workload,
) {
  const container = {
    name: "app",
    image,
    imagePullPolicy: pullPolicy,
    command: ["sh", "-c", SERVE],
    env: [{ name: "VERSION", value: version }],
    resources: { requests: { cpu: "50m" } },
    volumeMounts: [{ name: "site", mountPath: "/site" }],
    readinessProbe: { httpGet: { path: "/healthz", port: 8080 }, periodSeconds: 1, timeoutSeconds: 5 },
    lifecycle: { preStop: { sleep: { seconds: GRACE_SECONDS } } },
  };
  if (signsOff) {
    container.readinessProbe.failureThreshold = 1;
    container.lifecycle.preStop = { exec: { command: ["sh", "-c", `rm /site/healthz; sleep ${2 * GRACE_SECONDS}`] } };
  }
  const pod = {
    containers: [container],
    volumes: [{ name: "site", emptyDir: {} }],
    terminationGracePeriodSeconds: (signsOff ? 2 : 1) * GRACE_SECONDS + 1,
    automountServiceAccountToken: false,
  };
  return deployment({ ...rest, replicas, pod });
}

export function route({ gateway }: Settings, hostname: string) {
  return {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "HTTPRoute",
    metadata: { name: "web" },
    spec: { parentRefs: [gateway], hostnames: [hostname], rules: [{ backendRefs: [{ name: "web", port: 80 }] }] },
  };
}

export function ingress(host: string) {
  const paths = [{ path: "/", pathType: "Prefix", backend: { service: { name: "web", port: { number: 80 } } } }];
  const spec = { ingressClassName: "nginx", rules: [{ host, http: { paths } }] };
  return { apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: { name: "web" }, spec };
}

export const ROUTED = { router: { httpRoute: { name: "web" } } };

/** The spec of a Release of `web` to this version. */
export function releaseOf(version: string, steps: object[], more: object = {}) {
  const patch = { spec: { containers: [{ name: "app", env: [{ name: "VERSION", value: version }] }] } };
  return canary(steps, { change: { patch }, drain: GRACE_SECONDS, ...more });
}

/** A Prometheus pod and its Service. It runs this machine's `program`, so the cluster's node must be this machine. */
export function prometheus({ image, pullPolicy, gatewayMetrics }: Settings, program: string, port: number) {
  const config = {
    scrape_configs: [{ job_name: "gateway", scrape_interval: "1s", static_configs: [{ targets: [gatewayMetrics] }] }],
  };
  const container = {
    name: "prometheus",
    image,
    imagePullPolicy: pullPolicy,
    command: ["sh", "-c", `cd /data; echo "$CONFIG" > prometheus.yml; exec /prometheus --web.listen-address=:${port}`],
    env: [{ name: "CONFIG", value: JSON.stringify(config) }],
    volumeMounts: [
      { name: "program", mountPath: "/prometheus" },
      { name: "data", mountPath: "/data" },
    ],
    readinessProbe: { httpGet: { path: "/-/ready", port }, periodSeconds: 1, timeoutSeconds: 5 },
  };
  const volumes = [
    { name: "program", hostPath: { path: program } },
    { name: "data", emptyDir: {} },
  ];
  const metadata = { name: "prometheus", labels: { app: "prometheus" } };
  return [
    { apiVersion: "v1", kind: "Pod", metadata, spec: { hostNetwork: true, containers: [container], volumes } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: metadata.labels, ports: [{ port: 9090, targetPort: port }] },
    },
  ];
}
