import { servedMutatingVersion } from "../../../infra/kubernetes/admission.ts";
import { installManifests } from "../../../infra/kubernetes/install.ts";
import { guardPins } from "../../../infra/kubernetes/keep-changes.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { byAge } from "../../../shared/core/model/origin.ts";
import type { TriggerMode } from "../../../shared/core/ownership/trigger-labels.ts";
import { eventually } from "./eventually.ts";
import type { Shop } from "./shop.ts";

const WITHOUT_ADMISSION = "test/without-admission";

export function policy(steps: object[], more: object = {}) {
  const spec = { target: { name: "web" }, drain: 0, strategy: { canary: { steps } }, ...more };
  return { apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name: "web" }, spec };
}

/** For `pause`, takes the namespace out of the mutating admission policies' reach, as if the cluster had none. */
export async function chooseWay(shop: Shop, way: TriggerMode): Promise<void> {
  const { kube, namespace, transport } = shop;
  if (way === "admission") return;
  const apiVersion = `admissionregistration.k8s.io/${await servedMutatingVersion(kube)}`;
  const namespaceSelector = { matchExpressions: [{ key: WITHOUT_ADMISSION, operator: "DoesNotExist" }] };
  for (const { kind, metadata } of installManifests({ mutatingApi: "v1" })) {
    if (kind === "MutatingAdmissionPolicyBinding")
      await kube.patch({ apiVersion, kind, metadata }, "merge", { spec: { matchResources: { namespaceSelector } } });
  }
  const labels = { [WITHOUT_ADMISSION]: "true" };
  await kube.patch({ ...KINDS.Namespace, metadata: { name: namespace } }, "merge", { metadata: { labels } });
  // The API server takes up a changed binding within a second or so. Until then it would put this label back.
  const metadata = { name: "admission-probe", namespace, labels: { "baton.dev/hold": "route" } };
  const probe = await kube.create({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: {} });
  const stripped = { metadata: { labels: null } };
  const query = { dryRun: "All", fieldManager: "user" };
  await eventually(
    () =>
      transport({
        method: "PATCH",
        path: shop.path(probe),
        query,
        body: stripped,
        contentType: "application/merge-patch+json",
      }),
    ({ body }) => body.metadata && !body.metadata.labels,
  );
  await shop.delete("PodDisruptionBudget", metadata.name);
}

/** Waits until `web` is armed in this way with nothing to release. */
export function atRest(shop: Shop, way: TriggerMode) {
  return eventually(
    () => shop.get("Deployment", "web"),
    ({ metadata: { labels = {} }, spec }) =>
      labels["baton.dev/trigger"] === way &&
      !labels["baton.dev/hold"] &&
      !labels["baton.dev/taken"] &&
      (spec.paused ?? false) === (way === "pause"),
  );
}

/** The name of the namespace's nth Release, counted from 1, once there is one. */
export async function nthRelease(shop: Shop, nth: number): Promise<string> {
  const releases = await eventually(
    () => shop.list("Release"),
    ({ length }) => length >= nth,
  );
  return releases.sort(byAge)[nth - 1].metadata.name;
}

/** Waits until a sweep has looked at the rejected template as it now is, and has let it be. */
export function seenRejected(shop: Shop) {
  return eventually(
    () => shop.get("Deployment", "web"),
    ({ metadata }) => metadata.labels?.["baton.dev/rejected"] === String(metadata.generation),
  );
}

/** Has no admission policy keep the pins of this namespace's Services, as where an earlier version was installed. */
export async function dropPinGuards(shop: Shop): Promise<void> {
  const { kube, namespace } = shop;
  const key = "test.baton.dev/unguarded";
  const [, binding] = guardPins();
  const namespaceSelector = { matchExpressions: [{ key, operator: "DoesNotExist" }] };
  await kube.patch(binding, "merge", { spec: { matchResources: { namespaceSelector } } });
  await kube.patch({ ...KINDS.Namespace, metadata: { name: namespace } }, "merge", {
    metadata: { labels: { [key]: "true" } },
  });
  await chooseWay(shop, "pause");
}
