import type { AwsAccess } from "../aws/access.ts";
import type { KubeClient } from "../kube/client.ts";

export interface Cluster {
  readonly name: string;
  readonly kube: KubeClient;
  /** The only namespaces that may be touched. All of them without it. */
  readonly namespaces?: readonly string[];
  /** Whose Campaigns may release here. A local kubeconfig context without it takes any that came as a request. */
  readonly campaignsFrom?: readonly string[];
  readonly aws: AwsAccess;
}

export interface Clusters {
  /** The clusters that the sweep looks after. */
  readonly names: readonly string[];
  /** The default cluster without a name. Throws BadInput for one that is not known. It connects on first use. */
  get(name?: string): Cluster;
}
