// Settings that are attached to a Service by its name. A canary Service has another name, and would go without them.
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf } from "../../core/kubernetes/objects.ts";
import type { Backends } from "../../core/model/router.ts";

interface Attachment {
  /** The Services of `namespace` that the object is about. */
  services(object: KubeObject, namespace: string): readonly (string | undefined)[];
  fix(service: string): string;
}

interface Reference {
  readonly kind?: string;
  readonly name: string;
}

const specOf = <Spec>(object: KubeObject): Spec => (object as KubeObject & { spec: Spec }).spec;
const serviceIn = (reference?: Reference): string | undefined =>
  [undefined, KINDS.Service.kind].includes(reference?.kind) ? reference?.name : undefined;

const ATTACHMENTS: Readonly<Record<string, Attachment>> = {
  [KINDS.BackendTLSPolicy.kind]: {
    services: (policy) => specOf<{ targetRefs?: Reference[] }>(policy).targetRefs?.map(serviceIn) ?? [],
    fix: (service) => `add {group: "", kind: Service, name: ${service}} to its targetRefs`,
  },
  [KINDS.TargetGroupConfiguration.kind]: {
    services: (configuration) => [serviceIn(specOf<{ targetReference?: Reference }>(configuration).targetReference)],
    fix: (service) => `make a copy of it whose targetReference is ${service}`,
  },
  [KINDS.DestinationRule.kind]: {
    services(rule, namespace) {
      const { host, trafficPolicy } = specOf<{ host: string; trafficPolicy?: object }>(rule);
      return trafficPolicy ? [serviceAtHost(host, rule.metadata.namespace, namespace)?.name] : [];
    },
    fix: (service) => `make a copy of it for the host ${service}`,
  },
};

/** Istio reads a host without dots in the namespace of the object that names it, and any other as fully qualified. */
export function serviceAtHost(
  host: string,
  from: string | undefined,
  wanted: string,
): { name: string; domain?: string } | undefined {
  const [, name = "", namespace = from, domain] = /^([^.]+)(?:\.([^.]+)\.svc\.(.+))?$/.exec(host) ?? [];
  return name && namespace === wanted ? { name, domain } : undefined;
}

/** Why a Service that Baton adds to the route would be treated otherwise than the one that it stands beside. */
export function attachmentProblem(
  neighbours: readonly KubeObject[],
  { namespace, stable, canary, replaces }: Backends,
): string | undefined {
  const covers = (object: KubeObject, service: string): boolean =>
    ATTACHMENTS[object.kind]?.services(object, namespace).includes(service) ?? false;
  for (const object of neighbours.filter((each) => covers(each, replaces ?? stable))) {
    const missed = [stable, canary].find(
      (service) => !neighbours.some((each) => each.kind === object.kind && covers(each, service)),
    );
    if (missed)
      return `${nameOf(object)} applies to Service ${replaces ?? stable} by name, and would miss ${missed}; ${ATTACHMENTS[object.kind]?.fix(missed)}`;
  }
  return undefined;
}
