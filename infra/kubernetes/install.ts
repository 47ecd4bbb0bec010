import { setTimeout as sleep } from "node:timers/promises";
import type { KubeClient } from "../../shared/adapters/kube/client.ts";
import type { Config } from "../../shared/contract/config.ts";
import { badField } from "../../shared/contract/problems.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import type { KubeObject, ObjectCondition } from "../../shared/core/kubernetes/objects.ts";
import { holdsClaim, type StoredRelease } from "../../shared/core/model/release.ts";
import { type MutatingVersion, servedMutatingVersion } from "./admission.ts";
import { crds } from "./crds.ts";
import { guard } from "./deployment/guard.ts";
import { holdEdits } from "./deployment/hold-edits.ts";
import { guardInPlace } from "./in-place/guard.ts";
import { holdEditsInPlace } from "./in-place/hold-edits.ts";
import { describeObject, findInstalled, listIfServed } from "./installed.ts";
import { guardPins, keepChanges } from "./keep-changes.ts";
import type { Manifest } from "./manifest.ts";
import { PROVIDER_ROLE, providerRights, providerServices } from "./provider-rights.ts";
import { DEFAULT_GROUP, rbac } from "./rbac.ts";

export interface InstallOptions {
  /** The Kubernetes group that the engine is in. */
  readonly group?: string;
  /** Binds the rights on workloads in these namespaces only. */
  readonly namespaces?: readonly string[];
  /** The version of MutatingAdmissionPolicy to use. `install` asks the cluster without it. */
  readonly mutatingApi?: MutatingVersion;
  /** Those that are Services of the cluster need a right each. */
  readonly providers?: Config["providers"];
}

/** All that Baton needs in a cluster. None of it runs. */
export function installManifests({
  group = DEFAULT_GROUP,
  namespaces,
  mutatingApi,
  providers,
}: InstallOptions = {}): Manifest[] {
  return [
    ...crds(),
    ...rbac(group, namespaces),
    ...providerRights({ providers }, group),
    ...guard(),
    ...guardInPlace(),
    ...guardPins(),
    ...(mutatingApi ? [...holdEdits(mutatingApi), ...holdEditsInPlace(mutatingApi), ...keepChanges(mutatingApi)] : []),
  ];
}

/** Applies the manifests, and returns once the CRDs can be used. Running it again upgrades. */
export async function install(kube: KubeClient, options: InstallOptions = {}): Promise<Manifest[]> {
  const manifests = installManifests({
    ...options,
    mutatingApi: options.mutatingApi ?? (await servedMutatingVersion(kube)),
  });
  if (options.namespaces) await checkNamespaces(kube, options.namespaces);
  await checkProviderNamespaces(kube, options.providers);
  for (const each of manifests) {
    await kube.patch(each, "apply", each);
    // An admission policy that reads a kind must not come before it.
    if (each.kind === KINDS.CustomResourceDefinition.kind) await established(kube, each.metadata.name);
  }
  await unbindOthers(kube, manifests, options.providers !== undefined);
  return manifests;
}

async function checkNamespaces(kube: KubeClient, namespaces: readonly string[]): Promise<void> {
  for (const name of namespaces) {
    if (!(await kube.get(KINDS.Namespace, undefined, name)))
      throw badField("--namespaces", `there is no namespace "${name}"; create it first`);
  }
  const releases = await listIfServed<StoredRelease>(kube, KINDS.Release, { fields: "status.archived!=true" });
  const stranded = releases.find((each) => holdsClaim(each) && !namespaces.includes(each.metadata.namespace));
  if (!stranded) return;
  const why = `${describeObject(stranded)} is in flight, and could not finish without rights in its namespace`;
  throw badField("--namespaces", `${why}; wait for it, or abort it`);
}

async function checkProviderNamespaces(kube: KubeClient, providers: Config["providers"]): Promise<void> {
  for (const name of new Set(providerServices({ providers }).map(({ namespace }) => namespace))) {
    if (!(await kube.get(KINDS.Namespace, undefined, name)))
      throw badField(
        "providers",
        `a provider's Service is in "${name}", and there is no such namespace; create it first, or correct the config`,
      );
  }
}

/** Narrowing an installation must take the wider rights away. An install that knows of no providers leaves theirs. */
async function unbindOthers(kube: KubeClient, manifests: readonly Manifest[], knowsProviders: boolean): Promise<void> {
  const wanted = manifests.map(describeObject);
  for (const binding of await findInstalled(kube, manifests, [KINDS.ClusterRoleBinding, KINDS.RoleBinding])) {
    if (binding.metadata.name === PROVIDER_ROLE && !knowsProviders) continue;
    if (!wanted.includes(describeObject(binding))) await kube.delete(binding);
  }
}

type Crd = KubeObject & { readonly status?: { readonly conditions?: readonly ObjectCondition[] | null } };

async function established(kube: KubeClient, name: string): Promise<void> {
  for (let tries = 0; tries < 300; tries++) {
    const crd = await kube.get<Crd>(KINDS.CustomResourceDefinition, undefined, name);
    if (crd?.status?.conditions?.some(({ type, status }) => type === "Established" && status === "True")) return;
    await sleep(100);
  }
  throw new Error(`the API server has not taken up the CRD ${name} after 30s; see: kubectl describe crd ${name}`);
}
