import type { KubeObject, Labels } from "../../sandbox/objects.ts";
import type { DaemonSet, Deployment, PodTemplate, Service, StatefulSet } from "../kinds.ts";
import { selects } from "../selectors.ts";
import type { Store } from "../store.ts";
import { type Flaw, invalidValue } from "./failures.ts";

const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;
const DNS_LABEL = /^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/;
const LABEL_VALUE = /^([a-z0-9]([\w.-]{0,61}[a-z0-9])?)?$/i;
const FIXED_IN_STATEFUL_SET = ["selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"] as const;

/** The first reason to refuse `after` with a 422. It must share its equal parts with `before`. */
export function flawIn(after: KubeObject, before: KubeObject | undefined, store: Store): Flaw | undefined {
  return (before ? updateFlaw(after, before) : nameFlaw(after)) ?? contentFlaw(after, before, store);
}

function nameFlaw({ apiVersion, kind, metadata: { name } }: KubeObject): Flaw | undefined {
  if (apiVersion.startsWith("rbac.")) return undefined;
  const [pattern, rule] = kind === "Service" ? [DNS_LABEL, "DNS-1035 label"] : [SUBDOMAIN, "RFC 1123 subdomain"];
  return pattern.test(name) ? undefined : invalidValue("metadata.name", name, `must be a lowercase ${rule}`);
}

function updateFlaw({ metadata }: KubeObject, { metadata: old }: KubeObject): Flaw | undefined {
  if (metadata.uid !== old.uid) return invalidValue("metadata.uid", metadata.uid, "field is immutable");
  const added = old.deletionTimestamp && metadata.finalizers?.find((name) => !old.finalizers?.includes(name));
  if (!added) return undefined;
  const rule = "no new finalizers can be added if the object is being deleted";
  return { field: "metadata.finalizers", message: `Forbidden: ${rule}, found new finalizers []string{"${added}"}` };
}

function contentFlaw(after: KubeObject, before: KubeObject | undefined, store: Store): Flaw | undefined {
  const { labels } = after.metadata;
  const flaw = labels === before?.metadata.labels ? undefined : labelFlaw("metadata.labels", labels);
  if (flaw || after.spec === before?.spec || store.resourceOf(after).custom) return flaw;
  if (after.kind === "Deployment") return workloadFlaw(after as Deployment, before as Deployment | undefined);
  if (after.kind === "StatefulSet") return statefulSetFlaw(after as StatefulSet, before as StatefulSet | undefined);
  if (after.kind === "DaemonSet") return daemonSetFlaw(after as DaemonSet, before as DaemonSet | undefined);
  if (after.kind === "Service") return serviceFlaw(after as Service, before as Service | undefined, store);
  return undefined;
}

function labelFlaw(field: string, labels: Labels = {}): Flaw | undefined {
  const value = Object.values(labels).find((value) => !LABEL_VALUE.test(value));
  const rule = "a valid label must be no more than 63 alphanumeric characters, '-', '_' or '.'";
  return value === undefined ? undefined : invalidValue(field, value, rule);
}

function statefulSetFlaw(after: StatefulSet, before: StatefulSet | undefined): Flaw | undefined {
  const { type, rollingUpdate } = after.spec.updateStrategy;
  const field = "spec.updateStrategy.rollingUpdate";
  if (type === "OnDelete" && rollingUpdate) {
    return invalidValue(field, rollingUpdate, "only allowed for updateStrategy 'RollingUpdate'");
  }
  if (rollingUpdate && rollingUpdate.partition < 0) {
    return invalidValue(`${field}.partition`, rollingUpdate.partition, "must be greater than or equal to 0");
  }
  if (before && FIXED_IN_STATEFUL_SET.some((name) => after.spec[name] !== before.spec[name])) {
    return { field: "spec", message: "Forbidden: updates to statefulset spec for these fields are forbidden" };
  }
  return strategyTypeFlaw(type) ?? workloadFlaw(after, before);
}

function daemonSetFlaw(after: DaemonSet, before: DaemonSet | undefined): Flaw | undefined {
  const { type, rollingUpdate: { maxUnavailable, maxSurge } = {} } = after.spec.updateStrategy;
  const [replaces, surges] = [maxUnavailable, maxSurge].map((value) => Number.parseInt(String(value), 10) > 0);
  const field = "spec.updateStrategy.rollingUpdate";
  if (type === "RollingUpdate" && replaces === surges) {
    return surges
      ? invalidValue(`${field}.maxSurge`, maxSurge, "may not be set when maxUnavailable is non-zero")
      : { field: `${field}.maxUnavailable`, message: "Required value: cannot be 0 when maxSurge is 0" };
  }
  return strategyTypeFlaw(type) ?? workloadFlaw(after, before);
}

function strategyTypeFlaw(type: string): Flaw | undefined {
  if (type === "RollingUpdate" || type === "OnDelete") return undefined;
  return invalidValue("spec.updateStrategy", type, "must be 'RollingUpdate' or 'OnDelete'");
}

function workloadFlaw<T extends Deployment | StatefulSet | DaemonSet>({ spec }: T, before?: T): Flaw | undefined {
  if (!spec.selector) return { field: "spec.selector", message: "Required value" };
  if ("replicas" in spec && spec.replicas < 0)
    return invalidValue("spec.replicas", spec.replicas, "must be greater than or equal to 0");
  const labels = spec.template.metadata?.labels;
  if (!selects(spec.selector, labels)) {
    return invalidValue("spec.template.metadata.labels", labels, "`selector` does not match template `labels`");
  }
  if (before && spec.selector !== before.spec.selector) {
    return invalidValue("spec.selector", spec.selector, "field is immutable");
  }
  return spec.template === before?.spec.template ? undefined : templateFlaw(spec.template);
}

function templateFlaw({ metadata, spec }: PodTemplate): Flaw | undefined {
  const field = "spec.template.spec.containers";
  if (!spec.containers?.length) return { field, message: "Required value" };
  const imageless = spec.containers.findIndex(({ image }) => !image);
  if (imageless >= 0) return { field: `${field}[${imageless}].image`, message: "Required value" };
  return labelFlaw("spec.template.labels", metadata?.labels);
}

function serviceFlaw({ spec: { clusterIP } }: Service, before: Service | undefined, store: Store): Flaw | undefined {
  const old = before?.spec.clusterIP;
  if (!clusterIP || clusterIP === old) return undefined;
  if (old) return invalidValue("spec.clusterIPs[0]", [clusterIP], "may not change once set");
  const taken = clusterIP !== "None" && store.list("Service").some(({ spec }) => spec.clusterIP === clusterIP);
  const why = `failed to allocate IP ${clusterIP}: provided IP is already allocated`;
  return taken ? invalidValue("spec.clusterIPs", [clusterIP], why) : undefined;
}
