import { type Manifest, manifest } from "./manifest.ts";

export const DEFAULT_GROUP = "baton";

export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
}

function rule(group: string, resources: string, verbs: string): Rule {
  return { apiGroups: [group], resources: resources.split(" "), verbs: verbs.split(" ") };
}

/** Always bound cluster-wide, so that a Release can be finished after its namespace's RoleBindings are gone. */
export const RELEASE_RULES: readonly Rule[] = [
  rule("baton.dev", "releases", "get list create update delete"),
  rule("baton.dev", "campaigns", "get list create update"),
  rule("baton.dev", "releases/status campaigns/status", "update"),
  rule("baton.dev", "releasepolicies", "list"),
  rule("", "namespaces", "get"),
  // To learn whether a Gateway, which is usually in a namespace of its own, can mirror.
  rule("gateway.networking.k8s.io", "gateways gatewayclasses", "get"),
];

export const WORKLOAD_RULES: readonly Rule[] = [
  // Patch is for the dry run of a change.
  rule("apps", "deployments", "get list watch create update patch delete"),
  rule("", "services", "get list create update patch delete"),
  // Delete is for a ReplicaSet with no ready pod that would otherwise run in place of stable's.
  rule("apps", "replicasets", "list watch delete"),
  // Update is for keepCanary, which relabels one pod.
  rule("", "pods", "list watch update"),
  rule("discovery.k8s.io", "endpointslices", "list watch"),
  rule("gateway.networking.k8s.io", "httproutes grpcroutes", "get list watch update"),
  rule("networking.k8s.io", "ingresses", "get list update"),
  rule("networking.istio.io", "virtualservices", "get list watch update"),
  rule("argoproj.io", "rollouts", "get patch"),
  rule("argoproj.io", "rollouts/status", "patch"),
];

const WORKLOAD_ROLE = "baton-workloads";

export function rbac(group: string, namespaces: readonly string[] | undefined): Manifest[] {
  const apiGroup = "rbac.authorization.k8s.io";
  const bind = (name: string, namespace?: string): Manifest =>
    manifest(
      namespace ? "RoleBinding" : "ClusterRoleBinding",
      { name, namespace },
      {
        roleRef: { apiGroup, kind: "ClusterRole", name },
        subjects: [{ apiGroup, kind: "Group", name: group }],
      },
    );
  return [
    manifest("ClusterRole", { name: "baton-releases" }, { rules: RELEASE_RULES }),
    manifest("ClusterRole", { name: WORKLOAD_ROLE }, { rules: WORKLOAD_RULES }),
    bind("baton-releases"),
    ...(namespaces?.map((namespace) => bind(WORKLOAD_ROLE, namespace)) ?? [bind(WORKLOAD_ROLE)]),
  ];
}
