import { type KubeObject, type Labels, nameOf } from "../../../core/kubernetes/objects.ts";

const AUTH_PREFIX = "alb.ingress.kubernetes.io/auth-";
const AUTH_TYPE = `${AUTH_PREFIX}type`;

/**
 * Why a second target group would change the login of an action that forwards to this Service alone. The controller
 * lays a Service's `auth-*` annotations over the Ingress's only for such an action.
 */
export function loginProblem(ingress: KubeObject, action: string, service: KubeObject): string | undefined {
  const ofIngress = ingress.metadata.annotations ?? {};
  const ofService = service.metadata.annotations ?? {};
  if (!hasLogin(ofIngress) && !hasLogin(ofService)) return undefined;
  const lost = Object.keys(ofService).filter((key) => key.startsWith(AUTH_PREFIX) && ofService[key] !== ofIngress[key]);
  if (lost.length === 0) return undefined;
  return (
    `${nameOf(service)} sets the login of ${action} with ${lost.join(", ")}, which the load balancer controller ignores once a canary is beside it; ` +
    "put the same annotations on the Ingress, and move paths that need another login to a second Ingress of its group"
  );
}

function hasLogin(annotations: Labels): boolean {
  return (annotations[AUTH_TYPE] ?? "none") !== "none";
}
