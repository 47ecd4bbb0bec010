import { badField } from "../contract/problems.ts";
import type { Cluster } from "./ports.ts";

function allows({ namespaces }: Cluster, namespace: string): boolean {
  return namespaces?.includes(namespace) ?? true;
}

export function checkNamespace(cluster: Cluster, namespace: string, field: string): void {
  if (allows(cluster, namespace)) return;
  const allowed = cluster.namespaces?.join(", ");
  throw badField(
    field,
    `cluster ${cluster.name} allows only the namespaces ${allowed}; add "${namespace}" to its config`,
  );
}

/** Lists across all that the cluster allows. */
export async function everywhere<T>({ namespaces }: Cluster, list: (namespace?: string) => Promise<T[]>): Promise<T[]> {
  return namespaces ? (await Promise.all(namespaces.map(list))).flat() : list();
}
