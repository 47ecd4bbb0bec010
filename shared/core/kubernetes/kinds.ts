/** Enough to find a kind of object on an API server. */
export interface Kind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
}

function kinds<Name extends string>(apiVersions: Record<Name, string>): Readonly<Record<Name, Kind>> {
  const entries = Object.entries<string>(apiVersions).map(([kind, apiVersion]) => [kind, kindOf({ apiVersion, kind })]);
  return Object.fromEntries(entries);
}

export const KINDS = kinds({
  Release: "baton.dev/v1",
  ReleasePolicy: "baton.dev/v1",
  Campaign: "baton.dev/v1",
  AnalysisTemplate: "baton.dev/v1",
  ClusterAnalysisTemplate: "baton.dev/v1",
  Job: "batch/v1",
  Event: "v1",
  Deployment: "apps/v1",
  ReplicaSet: "apps/v1",
  StatefulSet: "apps/v1",
  DaemonSet: "apps/v1",
  ControllerRevision: "apps/v1",
  Pod: "v1",
  Service: "v1",
  Namespace: "v1",
  ResourceQuota: "v1",
  PersistentVolumeClaim: "v1",
  PodDisruptionBudget: "policy/v1",
  HorizontalPodAutoscaler: "autoscaling/v2",
  EndpointSlice: "discovery.k8s.io/v1",
  HTTPRoute: "gateway.networking.k8s.io/v1",
  GRPCRoute: "gateway.networking.k8s.io/v1",
  Gateway: "gateway.networking.k8s.io/v1",
  GatewayClass: "gateway.networking.k8s.io/v1",
  BackendTLSPolicy: "gateway.networking.k8s.io/v1",
  Ingress: "networking.k8s.io/v1",
  IngressClass: "networking.k8s.io/v1",
  TargetGroupBinding: "elbv2.k8s.aws/v1beta1",
  TargetGroupConfiguration: "gateway.k8s.aws/v1beta1",
  DestinationRule: "networking.istio.io/v1",
  VirtualService: "networking.istio.io/v1",
  Rollout: "argoproj.io/v1alpha1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  Role: "rbac.authorization.k8s.io/v1",
  ClusterRole: "rbac.authorization.k8s.io/v1",
  ClusterRoleBinding: "rbac.authorization.k8s.io/v1",
  RoleBinding: "rbac.authorization.k8s.io/v1",
  MutatingAdmissionPolicy: "admissionregistration.k8s.io/v1",
  MutatingAdmissionPolicyBinding: "admissionregistration.k8s.io/v1",
  SubjectAccessReview: "authorization.k8s.io/v1",
  SelfSubjectAccessReview: "authorization.k8s.io/v1",
  ValidatingAdmissionPolicy: "admissionregistration.k8s.io/v1",
  ValidatingAdmissionPolicyBinding: "admissionregistration.k8s.io/v1",
});

export type KindName = keyof typeof KINDS;

/** One object by its name, or several by their labels. */
export interface Query {
  readonly kind: Kind;
  readonly namespace?: string;
  readonly name?: string;
  readonly labels?: string;
}

/** Every kind that Baton uses has the plural that Kubernetes itself would guess. */
export function kindOf({ apiVersion, kind }: Pick<Kind, "apiVersion" | "kind">): Kind {
  const singular = kind.toLowerCase();
  const stem = singular.replace(/s$/, "se").replace(/([^aeiou])y$/, "$1ie");
  return { apiVersion, kind, plural: `${stem}s` };
}
