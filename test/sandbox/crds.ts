import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseAllDocuments } from "yaml";
import type { Transport } from "../../shared/adapters/kube/transport.ts";
import { bodyOf } from "./connect.ts";
import type { Condition } from "./objects.ts";

export interface CustomKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  /** Defaults to the kind in lower case with an `s`. */
  readonly plural?: string;
  /** Defaults to true. */
  readonly statusSubresource?: boolean;
}

export interface Crd {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly annotations?: Readonly<Record<string, string>> };
  readonly spec: object;
}

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const ESTABLISH_TIMEOUT_MS = 30_000;

const ROUTER_KINDS: readonly CustomKind[] = [
  { group: "gateway.networking.k8s.io", version: "v1", kind: "HTTPRoute" },
  { group: "gateway.networking.k8s.io", version: "v1", kind: "GRPCRoute" },
  { group: "networking.istio.io", version: "v1", kind: "VirtualService" },
];

const ATTACHED_KINDS: readonly CustomKind[] = [
  { group: "networking.istio.io", version: "v1", kind: "DestinationRule" },
  { group: "gateway.networking.k8s.io", version: "v1", kind: "BackendTLSPolicy", plural: "backendtlspolicies" },
];

/** A namespaced CRD that accepts any fields. */
export function minimalCrd({ group, version, kind, statusSubresource = true, ...names }: CustomKind): Crd {
  const plural = names.plural ?? `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const subresources = statusSubresource ? { status: {} } : {};
  // The API server refuses a CRD in one of Kubernetes' own groups without this annotation.
  const approval = { "api-approved.kubernetes.io": "unapproved, a stand-in for tests" };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}`, ...(group.endsWith(".k8s.io") && { annotations: approval }) },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources }],
    },
  };
}

/** The routers' CRDs: minimal ones, or the upstream ones from the folder that BATON_TEST_CRDS names. */
export function routerCrds(folder: string | undefined = process.env.BATON_TEST_CRDS): Crd[] {
  const minimal = ROUTER_KINDS.map(minimalCrd);
  const attached = ATTACHED_KINDS.map(minimalCrd);
  if (!folder) return [...minimal, ...attached];
  const upstream = crdsIn(folder);
  const routers = minimal.map(({ metadata: { name } }) => {
    const crd = upstream.find(({ metadata }) => metadata.name === name);
    if (!crd) throw new Error(`BATON_TEST_CRDS: no *.yaml file under ${folder} defines ${name}`);
    return crd;
  });
  return [...routers, ...attached];
}

/** Creates the CRD unless it exists, and waits until its resources are served. */
export async function installCrd(send: Transport, crd: Crd): Promise<void> {
  bodyOf(await send({ method: "POST", path: CRDS, body: crd }), 409);
  for (const deadline = Date.now() + ESTABLISH_TIMEOUT_MS; Date.now() < deadline; await sleep(25)) {
    const reply = await send({ method: "GET", path: `${CRDS}/${crd.metadata.name}` });
    const { conditions } = bodyOf<{ status: { conditions?: Condition[] } }>(reply).status;
    if (conditions?.some(({ type, status }) => type === "Established" && status === "True")) return;
  }
  throw new Error(`the CRD ${crd.metadata.name} was not established`);
}

function crdsIn(folder: string): Crd[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => parseAllDocuments(readFileSync(join(folder, file), "utf8")).map((document) => document.toJS()))
    .filter((manifest) => manifest?.kind === "CustomResourceDefinition");
}
