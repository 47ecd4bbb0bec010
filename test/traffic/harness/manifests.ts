// An app that answers every request with its version, and does what any app must to lose none.
import { canary, deployment } from "../../fixtures/workloads.ts";
import type { Settings } from "./settings.ts";

/** How long a proxy may take to stop sending to a pod. */
export const GRACE_SECONDS = 5;

const SERVE = `
echo ok > /site/healthz
case $VERSION in faulty*) ;; *) echo "version $VERSION" > /site/index.html ;; esac
exec httpd -f -p 8080 -h /site`;

export interface Workload {
  readonly name?: string;
  /** One that starts with `faulty` becomes ready, and answers 404. */
  readonly version?: string;
  readonly replicas?: number;
  /** More fields for the Deployment's spec. */
  readonly spec?: object;
}

export function workload({ image, pullPolicy }: Settings, { version = "v1", replicas = 3, ...rest }: Workload) {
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
  const pod = {
    containers: [container],
    volumes: [{ name: "site", emptyDir: {} }],
    terminationGracePeriodSeconds: GRACE_SECONDS + 1,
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
