import type { ObjectCondition } from "../../../core/kubernetes/objects.ts";
import { same } from "../../../core/kubernetes/values.ts";
import type { Backends } from "../../../core/model/router.ts";
import type { GatewayRoute, ParentRef } from "./route.ts";

const REQUIRED = ["Accepted", "ResolvedRefs"];

/** Why some parent does not serve the route as it is written now. */
export function parentProblem(route: GatewayRoute, backends: Backends): string | undefined {
  const parents = (route.spec.parentRefs ?? []).map((parent) => withDefaults(parent, route));
  if (parents.length === 0) return "it has no parentRefs, so nothing serves it; attach it to a Gateway";
  for (const parent of parents) {
    const conditions = currentConditions(route, parent);
    const failed = conditions.find(({ status }) => status !== "True");
    if (failed) return `${describe(parent)} reports ${explain(failed)}${grantAdvice(failed, route, backends)}`;
    const missing = REQUIRED.find((type) => !conditions.some((condition) => condition.type === type));
    if (missing) {
      return `${describe(parent)} has not reported ${missing} for generation ${route.metadata.generation} yet; if this lasts, check that it exists and that its controller runs`;
    }
  }
  return undefined;
}

/** Linkerd reports no generation. It follows a route within moments, which `drain` covers. */
function currentConditions(route: GatewayRoute, parent: ParentRef): ObjectCondition[] {
  const { generation } = route.metadata;
  return (route.status?.parents ?? [])
    .filter(({ parentRef }) => same(withDefaults(parentRef, route), parent))
    .flatMap(({ conditions = [], controllerName }) => {
      const unsaid = controllerName?.startsWith("linkerd.io/") ? generation : undefined;
      return conditions.filter(
        ({ type, observedGeneration = unsaid }) => REQUIRED.includes(type) && observedGeneration === generation,
      );
    });
}

/** Linkerd calls the core group `core`, whichever way the route spells it. */
function withDefaults(
  { group = "gateway.networking.k8s.io", ...parent }: ParentRef,
  { metadata }: GatewayRoute,
): ParentRef {
  return { group: group === "core" ? "" : group, kind: "Gateway", namespace: metadata.namespace, ...parent };
}

function describe({ kind, namespace, name, sectionName }: ParentRef): string {
  return `${kind} ${namespace}/${name}${sectionName ? ` (section ${sectionName})` : ""}`;
}

function explain({ type, status, reason, message }: ObjectCondition): string {
  return `${type}=${status}${reason ? ` (${reason})` : ""}${message ? `: ${message}` : ""}`;
}

function grantAdvice({ reason }: ObjectCondition, route: GatewayRoute, backends: Backends): string {
  const { namespace, stable, canary } = backends;
  if (reason !== "RefNotPermitted" || route.metadata.namespace === namespace) return "";
  return `; the ReferenceGrant in ${namespace} must cover the Service ${canary} as well as ${stable}`;
}
