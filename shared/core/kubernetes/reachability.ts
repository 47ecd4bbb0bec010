import { type Container, nameOf, type PodTemplate, type Service, type ServicePort } from "./objects.ts";
import { selects } from "./selectors.ts";
import { same } from "./values.ts";

type ContainerPort = NonNullable<Container["ports"]>[number];

/** Whether the templates differ in anything by which a Service finds pods. */
export function changesAddress(stable: PodTemplate, next: PodTemplate): boolean {
  return !same(stable.metadata?.labels, next.metadata?.labels) || !same(portsOf(stable), portsOf(next));
}

/** How one of the Services that reach stable's pods would fail to reach the new ones, with the fix. */
export function serviceCutOff(
  services: readonly Service[],
  stable: PodTemplate,
  next: PodTemplate,
): string | undefined {
  for (const service of services.filter((each) => selects(each, stable.metadata?.labels))) {
    if (!selects(service, next.metadata?.labels)) {
      return `${nameOf(service)} would not select the new pods; keep the labels that it selects`;
    }
    const lost = service.spec.ports?.find((port) => isLost(port, portsOf(stable), portsOf(next)));
    if (lost) {
      const fix = "keep that container port until the Service no longer uses it";
      return `${nameOf(service)} sends port ${lost.port} to targetPort ${lost.targetPort ?? lost.port}, which the new pods would not have; ${fix}`;
    }
  }
  return undefined;
}

/** The field by which a Service that reaches the new pods reaches stable's on no port at all. */
export function stableCutOff(
  service: Service,
  stable: PodTemplate,
  next: PodTemplate,
): "selector" | "targetPort" | undefined {
  const { ports = [] } = service.spec;
  if (!selects(service, next.metadata?.labels)) return undefined;
  if (!selects(service, stable.metadata?.labels)) return "selector";
  // A declared number proves nothing, unless the readiness probe shows that stable listens on the one that has gone.
  const probed = stable.spec.containers.flatMap(
    ({ readinessProbe: probe }) => (probe?.httpGet ?? probe?.tcpSocket ?? probe?.grpc)?.port ?? [],
  );
  const gone = portsOf(stable).filter((old) => !portsOf(next).some((each) => each.containerPort === old.containerPort));
  const moved = gone.some(({ name = "", containerPort }) => probed.includes(name) || probed.includes(containerPort));
  const lost = (port: ServicePort): boolean =>
    isLost(port, portsOf(next), portsOf(stable)) && (typeof port.targetPort === "string" || moved);
  return ports.length > 0 && ports.every(lost) ? "targetPort" : undefined;
}

function isLost(port: ServicePort, before: readonly ContainerPort[], after: readonly ContainerPort[]): boolean {
  const { targetPort = port.port, protocol = "TCP" } = port;
  const matches = (each: ContainerPort): boolean =>
    (each.name === targetPort || each.containerPort === targetPort) && (each.protocol ?? "TCP") === protocol;
  if (!before.some(matches) || after.some(matches)) return false;
  // A number needs no declaration to be reached, so it counts as lost only if another has taken its place.
  const moved = after.some(
    (each) => !before.some((old) => old.containerPort === each.containerPort && old.protocol === each.protocol),
  );
  return typeof targetPort === "string" || moved;
}

/** A named targetPort is looked up in the containers and in the sidecars among the init containers. */
function portsOf({ spec }: PodTemplate): ContainerPort[] {
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always") ?? [];
  return [...spec.containers, ...sidecars].flatMap(({ ports }) => ports ?? []);
}
