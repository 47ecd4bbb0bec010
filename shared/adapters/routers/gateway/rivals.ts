// Gateway API ranks the rules of all routes for a host together, so a rule that Baton adds competes with other routes' too.
import { kindOf } from "../../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf } from "../../../core/kubernetes/objects.ts";
import { instant } from "../../../core/kubernetes/time.ts";
import { same } from "../../../core/kubernetes/values.ts";
import type { Split } from "../../../core/model/router.ts";
import type { KubeClient } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { listNearby } from "../driver.ts";
import { addedTests, overtakes, servingRules, userRules } from "../rules.ts";
import { type Gateway, readGateways } from "./features.ts";
import type { GatewayRoute, ParentRef, Rules } from "./route.ts";

/** The other routes for one of this route's hosts, if a split adds rules. Without cluster-wide rights, those nearby. */
export async function readRivals(
  kube: KubeClient,
  route: KubeObject,
  namespace: string,
  splits: readonly Split[],
): Promise<KubeObject[]> {
  if (!splits.some(({ matches, sticky }) => matches.length > 0 || sticky)) return [];
  const kind = kindOf(route);
  const nearby = (): Promise<KubeObject[]> => listNearby(kube, kind, route, namespace);
  const [routes, gateways] = await Promise.all([
    kube.list(kind, {}).catch((error) => (hasStatus(error, 403) ? nearby() : Promise.reject(error))),
    readGateways(kube, route),
  ]);
  return routes.filter(
    (other) => pathOf(other) !== pathOf(route) && sharesHost(route as GatewayRoute, other as GatewayRoute, gateways),
  );
}

/** Why the split's rules would take requests that another route sends elsewhere. `rivals` are what `readRivals` gave. */
export function rivalProblem(
  route: KubeObject,
  rivals: readonly KubeObject[],
  listOf: (route: KubeObject) => Rules,
  split: Split,
): string | undefined {
  const list = listOf(route);
  const tests = addedTests(list, split);
  for (const rival of rivals) {
    const theirs = listOf(rival);
    const toStable = servingRules(theirs).map(({ place }) => place);
    const rules = userRules(theirs).filter(({ place }) => !toStable.includes(place));
    const ties = winsTies(route, rival) ? "source" : "rival";
    for (const source of servingRules(list)) {
      const loser = rules.find(({ rule }) => overtakes(source.rule, rule, ties, list, tests));
      if (!loser) continue;
      const fix = split.sticky ? "stickiness" : "the step";
      return `a header route for ${source.place} would outrank ${loser.place} of ${nameOf(rival)}, which serves the same host, and take its requests; give the two rules different paths, or remove ${fix}`;
    }
  }
  return undefined;
}

/** Between equal matches the older route wins, and then the first by namespace and name. */
function winsTies(route: KubeObject, rival: KubeObject): boolean {
  const lead = instant(rival.metadata.creationTimestamp) - instant(route.metadata.creationTimestamp);
  return lead ? lead > 0 : pathOf(route) < pathOf(rival);
}

function pathOf({ metadata }: KubeObject): string {
  return `${metadata.namespace}/${metadata.name}`;
}

/** The more exact hostname wins whatever the rules say, so only equal ones compete. */
function sharesHost(route: GatewayRoute, other: GatewayRoute, gateways: readonly Gateway[]): boolean {
  return parentsOf(route).some((ours) =>
    parentsOf(other).some((theirs) => {
      const hosts = hostsAt(ours, route, gateways);
      return overlap(ours, theirs) && hostsAt(theirs, other, gateways).some((host) => hosts.includes(host));
    }),
  );
}

/** The parents that have not turned the route away, each with its defaults. */
function parentsOf({ metadata, spec, status }: GatewayRoute): ParentRef[] {
  const whole = ({ kind = "Gateway", namespace = metadata.namespace, name, sectionName, port }: ParentRef) => ({
    kind,
    namespace,
    name,
    sectionName,
    port,
  });
  const refusing = (status?.parents ?? [])
    .filter(({ conditions }) => conditions?.some(({ type, status }) => type === "Accepted" && status === "False"))
    .map(({ parentRef }) => whole(parentRef));
  return (spec.parentRefs ?? []).map(whole).filter((parent) => !refusing.some((each) => same(each, parent)));
}

/** Whether some listener may be meant by both. */
function overlap(a: ParentRef, b: ParentRef): boolean {
  return (["kind", "namespace", "name", "sectionName", "port"] as const).every(
    (field) => a[field] === undefined || b[field] === undefined || a[field] === b[field],
  );
}

/** A route that names no host has those of its listeners. */
function hostsAt(parent: ParentRef, { spec }: GatewayRoute, gateways: readonly Gateway[]): readonly string[] {
  if (spec.hostnames?.length) return spec.hostnames;
  const listeners = gateways.flatMap(({ kind, metadata: { namespace, name }, spec: { listeners = [] } }) =>
    listeners.filter(({ name: sectionName, port }) => overlap(parent, { kind, namespace, name, sectionName, port })),
  );
  return listeners.length > 0 ? listeners.map(({ hostname = "*" }) => hostname) : ["*"];
}
