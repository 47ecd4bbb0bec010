import type { SenderRule } from "../../../contract/config/senders.ts";
import { BadInput } from "../../../contract/problems.ts";
import type { Action } from "../../../contract/requests.ts";
import type { Proposal } from "../../model/preflight.ts";
import { routeRefs } from "../../model/settings.ts";

export interface Attempted {
  readonly action: Action;
  readonly cluster: string;
  readonly namespace: string;
}

/** `sender` is SQS's own word for who sent the message. Without rules, whoever may send may do anything. */
export function checkSender(
  rules: readonly SenderRule[] | undefined,
  sender: string | undefined,
  attempted: Attempted,
): void {
  const { action, cluster, namespace } = attempted;
  const permits = ({ id, actions, clusters, namespaces }: SenderRule): boolean =>
    (sender === id || sender?.split(":")[0] === id) &&
    (actions?.includes(action) ?? true) &&
    (clusters?.includes(cluster) ?? true) &&
    (namespaces?.includes(namespace) ?? true);
  if (!rules || rules.some(permits)) return;
  const refusal = `sender ${sender} may not ${action} in namespace ${namespace} of cluster ${cluster}`;
  throw new BadInput(`${refusal}; allow it under senders in baton.config.yaml`);
}

/** The namespaces beyond its own in which a Release would change a route, whether it or its policy names the route. */
export function routeNamespaces({ metadata: { namespace }, spec }: Proposal): string[] {
  return routeRefs(spec, namespace).flatMap((route) => (route.namespace === namespace ? [] : route.namespace));
}
