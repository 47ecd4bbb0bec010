import { type Reconciled, withStatus } from "../../core/model/release.ts";
import { inCluster } from "../../core/model/suggestions.ts";
import type { Cluster, Ports } from "../ports.ts";

/** Where an engine has several clusters, a command that names none would reach the default one's Release. */
export function namingCluster<T extends Reconciled>({ clusters }: Ports, { name }: Cluster, object: T): T {
  if (clusters.names.length < 2) return object;
  const named = <Part extends { readonly message: string }>(part: Part): Part => ({
    ...part,
    message: inCluster(part.message, name),
  });
  const { message, conditions, outbox } = named(object.status);
  return withStatus(object, { message, conditions: conditions.map(named), outbox: outbox?.map(named) });
}
