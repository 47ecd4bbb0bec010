// Reading and repointing an Ingress of ingress-nginx.
import type { KubeObject } from "../../../core/kubernetes/objects.ts";
import type { Ingress, IngressPath, IngressRule } from "../ingress.ts";

export const PREFIX = "nginx.ingress.kubernetes.io/";

export function setting({ metadata }: KubeObject, name: string): string | undefined {
  return metadata.annotations?.[PREFIX + name];
}

/** The Ingress's rules with only their paths to this Service. */
export function rulesTo({ spec }: Ingress, service: string | undefined): IngressRule[] {
  return (spec?.rules ?? []).flatMap((rule) => {
    const paths =
      rule.http?.paths.filter(({ backend }) => service !== undefined && backend.service?.name === service) ?? [];
    return paths.length > 0 ? { ...rule, http: { paths } } : [];
  });
}

export function repointed(rules: readonly IngressRule[], from: string, to: string): IngressRule[] {
  const path = (each: IngressPath): IngressPath =>
    each.backend.service?.name === from
      ? { ...each, backend: { service: { ...each.backend.service, name: to } } }
      : each;
  return rules.map((rule) => (rule.http ? { ...rule, http: { paths: rule.http.paths.map(path) } } : rule));
}
