import { providerServices } from "../../../infra/kubernetes/provider-rights.ts";
import { RELEASE_RULES, WORKLOAD_RULES } from "../../../infra/kubernetes/rbac.ts";
import type { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { hasStatus } from "../../../shared/adapters/kube/errors.ts";
import { proxyName } from "../../../shared/adapters/providers/service-proxy.ts";
import type { Config } from "../../../shared/contract/config.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import type { Rule } from "../../../shared/core/kubernetes/rbac.ts";
import { type CheckResult, failed, ok } from "./finding.ts";

/** The resourceAttributes of an access review. Without a namespace it asks about all of them. */
interface Right {
  readonly verb: string;
  readonly group: string;
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

const MOST_NAMED = 4;

/** Asks about the engine's group where the caller may, and else about the caller. */
export async function checkRights(
  kube: KubeClient,
  group: string,
  namespaces: readonly string[] | undefined,
  config: Config,
): Promise<CheckResult> {
  const scopes = namespaces ?? [undefined];
  const batches = [
    rightsOf(RELEASE_RULES),
    ...scopes.map((namespace) => rightsOf(WORKLOAD_RULES, namespace)),
    proxyRights(config),
  ];
  const { who, missing } = await lacking(kube, batches, group).then(
    (missing) => ({ who: `the group ${group}`, missing }),
    async (error) => {
      if (!hasStatus(error, 403)) throw error;
      return { who: `your own user (it may not ask about the group ${group})`, missing: await lacking(kube, batches) };
    },
  );
  if (missing.length === 0)
    return ok(`${who} has all that Baton needs in ${namespaces?.join(", ") ?? "every namespace"}`);
  const more = missing.length > MOST_NAMED ? `, and ${missing.length - MOST_NAMED} more` : "";
  return failed(
    `${who} may not: ${missing.slice(0, MOST_NAMED).map(describe).join(", ")}${more}`,
    namespaces
      ? `run baton install --group ${group}; if you give --namespaces, include ${namespaces.join(",")}`
      : `run baton install --group ${group}; after an install with --namespaces, list them under the cluster in the config`,
  );
}

function rightsOf(rules: readonly Rule[], namespace?: string): Right[] {
  return rules.flatMap(({ apiGroups, resources, verbs }) =>
    apiGroups.flatMap((group) =>
      resources.flatMap((path) => {
        const [resource, subresource] = path.split("/");
        return verbs.map((verb) => ({ verb, group, resource, subresource, namespace }));
      }),
    ),
  );
}

function proxyRights(config: Config): Right[] {
  const proxy = { verb: "get", group: "", resource: "services", subresource: "proxy" };
  return providerServices(config).map((service) => ({
    ...proxy,
    namespace: service.namespace,
    name: proxyName(service),
  }));
}

async function lacking(kube: KubeClient, batches: readonly (readonly Right[])[], group?: string): Promise<Right[]> {
  const missing: Right[] = [];
  for (const rights of batches) {
    const allowed = await Promise.all(rights.map((right) => isAllowed(kube, right, group)));
    missing.push(...rights.filter((_, index) => !allowed[index]));
  }
  return missing;
}

async function isAllowed(kube: KubeClient, resourceAttributes: Right, group: string | undefined): Promise<boolean> {
  const { apiVersion, kind } = group ? KINDS.SubjectAccessReview : KINDS.SelfSubjectAccessReview;
  const spec = { resourceAttributes, groups: group && [group, "system:authenticated"] };
  const review = { apiVersion, kind, metadata: { name: "" }, spec, status: { allowed: false } };
  return (await kube.create(review)).status.allowed;
}

function describe({ verb, resource, subresource, namespace }: Right): string {
  return `${verb} ${resource}${subresource ? `/${subresource}` : ""}${namespace ? ` in ${namespace}` : ""}`;
}
