import { servedMutatingVersion } from "../../../infra/kubernetes/admission.ts";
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

/** For `pause`, takes the namespace out of the admission policy's reach, as if the cluster had none. */
export async function chooseWay({ kube, namespace }: Shop, way: TriggerMode): Promise<void> {
  if (way === "admission") return;
  const apiVersion = `admissionregistration.k8s.io/${await servedMutatingVersion(kube)}`;
  const binding = { apiVersion, kind: "MutatingAdmissionPolicyBinding", metadata: { name: HOLD_EDITS_NAME } };
  const namespaceSelector = { matchExpressions: [{ key: WITHOUT_ADMISSION, operator: "DoesNotExist" }] };
  await kube.patch(binding, "merge", { spec: { matchResources: { namespaceSelector } } });
  const labels = { [WITHOUT_ADMISSION]: "true" };
  await kube.patch({ ...KINDS.Namespace, metadata: { name: namespace } }, "merge", { metadata: { labels } });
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
