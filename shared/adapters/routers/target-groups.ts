// What the cluster tells of the target groups that the AWS Load Balancer Controller keeps for a namespace's Services.
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf, type Service } from "../../core/kubernetes/objects.ts";
import { rule } from "../../core/kubernetes/rbac.ts";
import type { Backends } from "../../core/model/router.ts";
import type { KubeClient } from "../kube/client.ts";
import { listIfReadable, ofKind } from "./driver.ts";

export interface Binding extends KubeObject {
  readonly spec: {
    readonly serviceRef: { readonly name: string; readonly port: number | string };
    readonly targetGroupARN?: string;
    readonly targetType?: string;
  };
}

export const BINDING_RIGHTS = rule("elbv2.k8s.aws", "targetgroupbindings", "list");

/** The controller's label, and that of the one built into EKS Auto Mode. */
const GATE_LABELS = ["elbv2.k8s.aws/pod-readiness-gate-inject", "eks.amazonaws.com/pod-readiness-gate-inject"];

export async function listBindings(kube: KubeClient, namespace: string): Promise<Binding[]> {
  return (await listIfReadable(kube, KINDS.TargetGroupBinding, namespace)) as Binding[];
}

export async function readBalancerNeighbours(kube: KubeClient, namespace: string): Promise<KubeObject[]> {
  const [bindings, own] = await Promise.all([
    listBindings(kube, namespace),
    kube.get(KINDS.Namespace, undefined, namespace),
  ]);
  return own ? [...bindings, own] : bindings;
}

/** The Services that get a canary beside them. */
export function splitServices(neighbours: readonly KubeObject[], { stable, replaces }: Backends): Service[] {
  return ofKind<Service>(neighbours, KINDS.Service).filter(({ metadata }) =>
    [stable, replaces].includes(metadata.name),
  );
}

/**
 * Instance targets need a node port, which a canary Service lacks, and one such Service stops the whole load balancer.
 * A Service that has no node port itself can only be served by IP already.
 */
export function instanceTargetProblem(
  neighbours: readonly KubeObject[],
  service: Service,
  asked: string | undefined,
  fix: string,
): string | undefined {
  const binding = ofKind<Binding>(neighbours, KINDS.TargetGroupBinding).find(
    ({ spec }) => spec.serviceRef.name === service.metadata.name,
  );
  const byDefault = ["NodePort", "LoadBalancer"].includes(service.spec.type ?? "") ? "instance" : "ip";
  if ((binding?.spec.targetType ?? asked ?? byDefault) !== "instance") return undefined;
  return `${nameOf(service)} is served by instance targets, and a canary with no node port would stop the whole load balancer; ${fix}`;
}

export function readinessGateWarning(neighbours: readonly KubeObject[]): string | undefined {
  const [namespace] = ofKind(neighbours, KINDS.Namespace);
  if (!namespace || GATE_LABELS.some((key) => namespace.metadata.labels?.[key] === "enabled")) return undefined;
  const fix = `kubectl label namespace ${namespace.metadata.name} ${GATE_LABELS[0]}=enabled`;
  return `Pods get no readiness gate here, so the promotion, like any rolling update, may stop old pods before the load balancer has new ones. Turn them on with: ${fix}`;
}

/** On a change of selector the controller deregisters the old targets before it registers the new ones. */
export async function selectorSwapProblem(
  kube: KubeClient,
  namespace: string,
  services: readonly string[],
): Promise<string | undefined> {
  const bindings = services.length > 0 ? await listBindings(kube, namespace) : [];
  const binding = bindings.find(({ spec }) => spec.targetType === "ip" && services.includes(spec.serviceRef.name));
  return (
    binding &&
    `switching the selector of Service ${namespace}/${binding.spec.serviceRef.name} would empty its load balancer's target group (${nameOf(binding)}); use a canary with a router, or one with no step at 100`
  );
}
