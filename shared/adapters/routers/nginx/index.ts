// An Ingress of ingress-nginx, or of a controller that follows its annotations. A second Ingress carries the split.
import type { Variables } from "../../../core/analysis/variables.ts";
import { KINDS } from "../../../core/kubernetes/kinds.ts";
import type { Labels } from "../../../core/kubernetes/objects.ts";
import { rule } from "../../../core/kubernetes/rbac.ts";
import { pick } from "../../../core/kubernetes/values.ts";
import type { Backends, Memo, Routed, Split, Sticky } from "../../../core/model/router.ts";
import { about, listIfReadable, type RouterDriver } from "../driver.ts";
import type { Ingress } from "../ingress.ts";
import { canaryIngress } from "./canary.ts";
import { classProblem, ingressProblem, stepProblem } from "./check.ts";
import { PREFIX, repointed, rulesTo, setting } from "./ingress.ts";

export const nginxIngress: RouterDriver = {
  name: "nginxIngress",
  kind: KINDS.Ingress,
  rights: [rule("networking.k8s.io", "ingresses", "get list watch create update delete")],
  clusterRights: [rule("networking.k8s.io", "ingressclasses", "list")],
  splitFields: { annotations: [`${PREFIX}affinity`, `${PREFIX}session-cookie-`] },
  copy: canaryIngress,
  variables: { common: [], perSide: ["traefikService", "nginxUpstream"] },
  readVariables: async (route, backends) => backendPatterns(route, backends),
  metricSources: () => ["nginx", "traefik"],
  readNeighbours: async (kube, _route, namespace) =>
    (
      await Promise.all([listIfReadable(kube, KINDS.IngressClass), listIfReadable(kube, KINDS.Ingress, namespace)])
    ).flat(),
  set,
  check: (route, backends, split, neighbours = []) =>
    about(route, ingressProblem(route, backends, neighbours) ?? classProblem(route, neighbours) ?? stepProblem(split)),
  share(route, { namespace, stable }, copy) {
    if (route.metadata.namespace !== namespace || rulesTo(route, stable).length === 0) return undefined;
    return Number(copy && setting(copy, "canary-weight")) || 0;
  },
  // The controller reports nothing of a canary. It follows within a second or so, which `drain` covers.
  verify: async () => undefined,
};

function set({ route, memo: noted }: Routed, { stable, replaces }: Backends, split: Split | undefined): Routed {
  // Where someone has wiped the note, the cookie's token still tells this Release's affinity from the user's.
  const memo = noted.cookie === undefined && split?.sticky ? memoOf(affinityFor(split.sticky)) : noted;
  const { metadata, spec } = route as Ingress;
  const renamed =
    replaces && spec?.rules ? { ...route, spec: { ...spec, rules: repointed(spec.rules, replaces, stable) } } : route;
  const written = metadata.annotations ?? {};
  // Baton's affinity is known by its cookie, so that one which the user has applied since is left alone.
  const isBatons = memo.cookie !== undefined && setting(route, "session-cookie-name") === memo.cookie;
  const own = isBatons ? withValues(written, pick(memo, (key) => key !== "cookie") ?? {}) : written;
  const added = split?.sticky && own[`${PREFIX}affinity`] !== "cookie" ? affinityFor(split.sticky) : undefined;
  if (!added && !isBatons) return { route: renamed, memo: {} };
  const { annotations: _, ...bare } = metadata;
  const annotations = pick({ ...own, ...added }, () => true);
  return {
    route: { ...renamed, metadata: { ...bare, ...(annotations && { annotations }) } },
    memo: added ? memoOf(added, own) : {},
  };
}

/** The cookie's value names a Service, which the next canary has too, so its name is what differs. */
function affinityFor({ cookie, token, maxAgeSeconds }: Sticky): Labels {
  return {
    [`${PREFIX}affinity`]: "cookie",
    [`${PREFIX}session-cookie-name`]: `${cookie}-${token}`,
    [`${PREFIX}session-cookie-max-age`]: String(maxAgeSeconds),
    [`${PREFIX}session-cookie-path`]: "/",
  };
}

/** What it takes to undo `added`. */
function memoOf(added: Labels, own: Labels = {}): Memo {
  const overwritten = Object.keys(added).map((key) => [key, own[key] ?? null]);
  return { ...Object.fromEntries(overwritten), cookie: added[`${PREFIX}session-cookie-name`] };
}

/** A null stands for an annotation that was not there. */
function withValues(annotations: Labels, values: Memo): Labels {
  const entries = Object.entries({ ...annotations, ...pick(values, (key) => key.startsWith(PREFIX)) });
  return Object.fromEntries(entries.flatMap(([key, value]) => (value === null ? [] : [[key, String(value)]])));
}

/** What ingress-nginx, and Traefik in its place, call each side in their metrics. */
function backendPatterns(ingress: Ingress, { namespace, stable, canary }: Backends): Variables {
  const paths = rulesTo(ingress, stable).flatMap(({ http }) => http?.paths ?? []);
  const ports = `(${[...new Set(paths.map(({ backend: { service } }) => service?.port?.name ?? service?.port?.number))].join("|")})`;
  const traefik = `${namespace}-${ingress.metadata.name.replaceAll(".", "-")}-${stable}-${ports}`;
  return {
    "stable.traefikService": `${traefik}@kubernetesingressnginx`,
    "canary.traefikService": `${traefik}-canary@kubernetesingressnginx`,
    "stable.nginxUpstream": "-?",
    "canary.nginxUpstream": `${namespace}-${canary}-${ports}`,
  };
}
