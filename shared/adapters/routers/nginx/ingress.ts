// The parts of an Ingress that ingress-nginx's canary depends on.
import type { KubeObject } from "../../../core/kubernetes/objects.ts";

export interface Path {
  readonly path?: string;
  readonly pathType?: string;
  readonly backend: {
    readonly service?: { readonly name: string; readonly port?: { readonly name?: string; readonly number?: number } };
  };
}

export interface Rule {
  readonly host?: string;
  readonly http?: { readonly paths: readonly Path[] };
}

export interface Ingress extends KubeObject {
  readonly spec?: {
    readonly ingressClassName?: string;
    readonly defaultBackend?: Path["backend"];
    readonly tls?: readonly object[];
    readonly rules?: readonly Rule[];
  };
}

export const PREFIX = "nginx.ingress.kubernetes.io/";

export function setting({ metadata }: KubeObject, name: string): string | undefined {
  return metadata.annotations?.[PREFIX + name];
}

/** The Ingress's rules with only their paths to this Service. */
export function rulesTo({ spec }: Ingress, service: string | undefined): Rule[] {
  return (spec?.rules ?? []).flatMap((rule) => {
    const paths =
      rule.http?.paths.filter(({ backend }) => service !== undefined && backend.service?.name === service) ?? [];
    return paths.length > 0 ? { ...rule, http: { paths } } : [];
  });
}

export function repointed(rules: readonly Rule[], from: string, to: string): Rule[] {
  const path = (each: Path): Path =>
    each.backend.service?.name === from
      ? { ...each, backend: { service: { ...each.backend.service, name: to } } }
      : each;
  return rules.map((rule) => (rule.http ? { ...rule, http: { paths: rule.http.paths.map(path) } } : rule));
}
