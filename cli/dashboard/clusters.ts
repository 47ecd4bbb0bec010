import type { Inspector } from "../../shared/engine/inspect/inspector.ts";
import { isStackQueue, remoteClusters } from "../remote-inspector.ts";
import type { Session } from "../session.ts";

export interface DashboardCluster {
  readonly name: string;
  /** As a request names it: not at all for the installation's default. */
  readonly cluster: string | undefined;
  readonly inspector: Inspector;
}

/**
 * The configured clusters and the chosen one, or with `--remote` and neither, the stack's. Other contexts of the
 * kubeconfig are left alone unless asked for.
 */
export async function dashboardClusters(
  session: Session,
  allContexts: boolean,
  queueUrl: string | undefined,
): Promise<DashboardCluster[]> {
  const { config, cluster: chosen, ports } = session;
  const configured = Object.entries(config.clusters ?? {});
  const hasAlias = (name: string): boolean => configured.some(([, { context }]) => context === name);
  const names = new Set([
    ...configured.map(([name]) => name),
    ...(chosen === undefined ? [] : [chosen]),
    ...(allContexts ? ports.clusters.all.filter((name) => !hasAlias(name)) : []),
  ]);
  const stack = queueUrl ?? session.terminal.env.BATON_QUEUE_URL;
  if (names.size === 0 && (session.options.remote || (ports.clusters.all.length === 0 && isStackQueue(stack))))
    for (const name of await remoteClusters(stack)) names.add(name);
  return (names.size > 0 ? [...names] : [undefined]).map((cluster) => {
    const inspector = session.inspector(cluster, queueUrl);
    return { name: cluster ?? ports.clusters.names[0] ?? "default", cluster, inspector };
  });
}
