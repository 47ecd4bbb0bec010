import type { TargetRef } from "../../contract/release-spec.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { targetKind } from "../../core/model/release.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { driverOf } from "../../core/targets/index.ts";
import type { KubeClient } from "./client.ts";

export async function policiesOf(kube: KubeClient, namespace: string, target: TargetRef): Promise<Policy[]> {
  const named = await kube.list<Policy>(KINDS.ReleasePolicy, { namespace, fields: `spec.target.name=${target.name}` });
  return named.filter(({ spec }) => targetKind(spec) === targetKind({ target }));
}

export async function triggeringPolicies(kube: KubeClient, namespace?: string): Promise<Policy[]> {
  const all = await kube.list<Policy>(KINDS.ReleasePolicy, { namespace, fields: "spec.trigger=onTemplateChange" });
  return all.filter((policy) => driverOf(policy).trigger);
}
