import { ROUTERS } from "../../shared/adapters/routers/index.ts";
import { type Rule, rule } from "../../shared/core/kubernetes/rbac.ts";
import { same } from "../../shared/core/kubernetes/values.ts";
import { TARGETS } from "../../shared/core/targets/index.ts";
import { type Manifest, manifest } from "./manifest.ts";

export const DEFAULT_GROUP = "baton";

/** Always bound cluster-wide, so that a Release can be finished after its namespace's RoleBindings are gone. */
export const RELEASE_RULES: readonly Rule[] = [
  rule("baton.dev", "releases", "get list watch create update delete"),
  rule("baton.dev", "campaigns", "get list watch create update"),
  rule("baton.dev", "releases/status campaigns/status releasepolicies/status", "update"),
  rule("baton.dev", "releasepolicies", "list watch"),
  rule("", "namespaces", "get"),
  ...distinct(Object.values(ROUTERS).flatMap(({ clusterRights = [] }) => clusterRights)),
];

export const WORKLOAD_RULES: readonly Rule[] = [
  rule("", "services", "get list watch create update patch delete"),
  rule("discovery.k8s.io", "endpointslices", "list watch"),
  rule("policy", "poddisruptionbudgets", "get list watch update"),
  rule("autoscaling", "horizontalpodautoscalers", "get list"),
  rule("", "events", "create"),
  rule("", "resourcequotas persistentvolumeclaims", "list"),
  ...distinct([...Object.values(TARGETS), ...Object.values(ROUTERS)].flatMap(({ rights }) => rights)),
  rule("argoproj.io", "rollouts", "get patch"),
  rule("argoproj.io", "rollouts/status", "patch"),
];

function distinct(rules: readonly Rule[]): Rule[] {
  return rules.filter((each, index) => rules.findIndex((other) => same(each, other)) === index);
}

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
