import { crds, SCHEMA_ANNOTATION } from "../../../infra/kubernetes/crds.ts";
import { installManifests } from "../../../infra/kubernetes/install.ts";
import type { Manifest } from "../../../infra/kubernetes/manifest.ts";
import type { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { hasStatus } from "../../../shared/adapters/kube/errors.ts";
import type { Config } from "../../../shared/contract/config.ts";
import { messageOf } from "../../../shared/contract/problems.ts";
import { KINDS, type KindName } from "../../../shared/core/kubernetes/kinds.ts";
import type { Cluster } from "../../../shared/engine/ports.ts";
import { explain } from "../../exit.ts";
import { type CheckResult, type Finding, failed, failedUnlessDenied, ok, skipped } from "./finding.ts";
import { checkRights } from "./rights.ts";

export async function checkCluster(
  { name, kube, namespaces }: Cluster,
  group: string,
  config: Config,
): Promise<Finding[]> {
  const reach = await checkReach(kube);
  const guards = installManifests().filter(({ kind }) => kind.startsWith("ValidatingAdmissionPolicy"));
  const checks: Record<string, () => Promise<CheckResult>> = {
    CRDs: () => checkApplied(kube, crds(), ({ metadata }) => metadata.annotations?.[SCHEMA_ANNOTATION]),
    guard: () => checkApplied(kube, guards, ({ spec }) => spec),
    rights: () => checkRights(kube, group, namespaces, config),
  };
  const rest = Object.entries(checks).map(async ([what, check]) => ({
    check: `cluster ${name}: ${what}`,
    ...(reach.result === "ok" ? await check().catch(unanswered) : skipped("the cluster was not reached")),
  }));
  return [{ check: `cluster ${name}`, ...reach }, ...(await Promise.all(rest))];
}

async function checkReach(kube: KubeClient): Promise<CheckResult> {
  try {
    await kube.get(KINDS.Namespace, undefined, "default");
  } catch (error) {
    // A 403 shows that the API server answers, and rights have a check of their own.
    if (!hasStatus(error, 403)) return unanswered(error);
  }
  return ok("it answers from this machine");
}

function unanswered(error: unknown): CheckResult {
  if (hasStatus(error, 403)) return skipped(`you may not look: ${messageOf(error)}`);
  return failedUnlessDenied(explain(error).message, "check the cluster's entry in the config or the kubeconfig");
}

async function checkApplied(
  kube: KubeClient,
  manifests: readonly Manifest[],
  compared: (object: Manifest) => unknown,
): Promise<CheckResult> {
  for (const wanted of manifests) {
    const { kind, metadata } = wanted;
    const found = await kube.get<Manifest>(KINDS[kind as KindName], undefined, metadata.name);
    if (!found) return failed(`${kind} ${metadata.name} is missing`, "run baton install");
    if (!includes(compared(found), compared(wanted))) {
      const fix = "run baton install, from the version of Baton that the engine runs";
      return failed(`${kind} ${metadata.name} is not what this version installs`, fix);
    }
  }
  return ok("as this version installs");
}

/** The API server fills in defaults, so an object may have more fields than were applied. */
function includes(found: unknown, wanted: unknown): boolean {
  if (!(wanted instanceof Object)) return found === wanted;
  return (
    found instanceof Object && Object.entries(wanted).every(([key, value]) => includes(Reflect.get(found, key), value))
  );
}
