import { ROUTERS } from "../../shared/adapters/routers/index.ts";
import type { Kind } from "../../shared/core/kubernetes/kinds.ts";
import { type Rule, rule } from "../../shared/core/kubernetes/rbac.ts";
import { same } from "../../shared/core/kubernetes/values.ts";
import { TARGETS } from "../../shared/core/targets/index.ts";
import { type Manifest, manifest } from "./manifest.ts";

export const DEFAULT_GROUP = "baton";

/** Always bound cluster-wide, so that a Release can be finished after its namespace's RoleBindings are gone. */
export const RELEASE_RULES: readonly Rule[] = [
  rule("baton.dev", "releases", "get list watch create update delete"),
  rule("baton.dev", "campaigns", "get list watch create update delete"),
  rule("baton.dev", "releases/status campaigns/status releasepolicies/status", "update"),
  rule("baton.dev", "releasepolicies", "list watch"),
  rule("baton.dev", "analysistemplates clusteranalysistemplates", "get list"),
  rule("", "namespaces", "get"),
  ...distinct(Object.values(ROUTERS).flatMap(({ clusterRights = [] }) => clusterRights)),
];

export const WORKLOAD_RULES: readonly Rule[] = [
  rule("", "services", "get list watch create update patch delete"),
  rule("discovery.k8s.io", "endpointslices", "list watch"),
  rule("policy", "poddisruptionbudgets", "get list watch update"),
  rule("batch", "jobs", "get list watch create update delete"),
  // To say why a Job has failed, or has no pod.
  rule("", "pods/log", "get"),
  rule("", "events", "list"),
  rule("autoscaling", "horizontalpodautoscalers", "get list"),
  rule("", "events", "create"),
  rule("", "resourcequotas persistentvolumeclaims", "list"),
  ...distinct(
    [...Object.values(TARGETS), ...Object.values(ROUTERS)].flatMap(({ rights, kind }) => withWatch(rights, kind)),
  ),
  rule("argoproj.io", "rollouts", "get patch"),
  rule("argoproj.io", "rollouts/status", "patch"),
];

/** `baton serve` watches every kind that can bear a mark. */
function withWatch(rules: readonly Rule[], { plural }: Kind): Rule[] {
  return rules.map((each) =>
    each.resources.includes(plural) ? { ...each, verbs: [...new Set([...each.verbs, "watch"])] } : each,
  );
}

function distinct(rules: readonly Rule[]): Rule[] {
  return rules.filter((each, index) => rules.findIndex((other) => same(each, other)) === index);
}

const READING = ["get", "list", "watch"];

/** The groups of which Kubernetes' own `view` role can read all that Baton does. Routes and Rollouts are not among them. */
const VIEWABLE_GROUPS = ["", "apps", "batch", "policy", "autoscaling", "discovery.k8s.io"];

/** For `list`, `status`, `history`, `wait` and the dashboard. A Release shows no more than its target's template does. */
const VIEWER_RULES: readonly Rule[] = [...RELEASE_RULES, ...WORKLOAD_RULES].flatMap(
  ({ apiGroups, resources, verbs }) => {
    const plain = resources.filter((resource) => !resource.includes("/"));
    const viewable = apiGroups.every((group) => group === "baton.dev" || VIEWABLE_GROUPS.includes(group));
    return viewable && plain.length > 0 && verbs.includes("list")
      ? { apiGroups, resources: plain, verbs: READING }
      : [];
  },
);

/**
 * With no queue, a command takes the engine's hops itself, and so needs the engine's rights. That is more than `edit`
 * has, as a Release can move a route's traffic and a status can skip a gate. So this role is never aggregated.
 */
const RELEASER_RULES: readonly Rule[] = distinct([...VIEWER_RULES, ...RELEASE_RULES, ...WORKLOAD_RULES]).filter(
  ({ apiGroups }) => !apiGroups.includes("argoproj.io"),
);

/** Kubernetes aggregates `view` into `edit`, and that into `admin`. */
const IN_VIEW = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };

const WORKLOAD_ROLE = "baton-workloads";

/** Gives a group the role of this name, in one namespace or in all. */
export function binding(group: string, kind: "Role" | "ClusterRole", name: string, namespace?: string): Manifest {
  const apiGroup = "rbac.authorization.k8s.io";
  const body = { roleRef: { apiGroup, kind, name }, subjects: [{ apiGroup, kind: "Group", name: group }] };
  return manifest(namespace ? "RoleBinding" : "ClusterRoleBinding", { name, namespace }, body);
}

export function rbac(group: string, namespaces: readonly string[] | undefined): Manifest[] {
  return [
    manifest("ClusterRole", { name: "baton-releases" }, { rules: RELEASE_RULES }),
    manifest("ClusterRole", { name: WORKLOAD_ROLE }, { rules: WORKLOAD_RULES }),
    manifest("ClusterRole", { name: "baton-viewer", labels: IN_VIEW }, { rules: VIEWER_RULES }),
    manifest("ClusterRole", { name: "baton-releaser" }, { rules: RELEASER_RULES }),
    binding(group, "ClusterRole", "baton-releases"),
    ...(namespaces ?? [undefined]).map((namespace) => binding(group, "ClusterRole", WORKLOAD_ROLE, namespace)),
  ];
}
