import type { Metric, Preset } from "../../contract/analysis.ts";
import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import type { PolicySpec } from "../../contract/policy.ts";
import { MAX_ROUTERS } from "../../contract/release-spec.ts";
import { type Labels, nameOf, type Service } from "../kubernetes/objects.ts";
import { matchesSelector, selects } from "../kubernetes/selectors.ts";
import type { Target } from "../model/observed.ts";
import { targetRefOf } from "../model/release.ts";
import type { Route } from "../model/router.ts";
import { type Backends, backendsOfService, NO_SPLIT, reaches, subsetRulesOf } from "../model/router.ts";
import { percentOf } from "../model/sizing.ts";
import { driverFor } from "../targets/index.ts";

/** A workload, the Services of its namespace, and the routes that may lead to those. */
export interface NamespaceObjects {
  readonly target: Target;
  readonly services: readonly Service[];
  readonly routes: readonly Route[];
}

export interface Draft {
  readonly spec: PolicySpec;
  /** What was chosen for the user, and what is theirs to decide. */
  readonly notes: readonly string[];
}

/** A preset's source, with the provider that has its metrics. */
export interface Telemetry {
  readonly source: Preset["source"];
  readonly provider: string;
}

const WEIGHTS = [5, 25, 50];

/** The workload's main Service, the routes that can split it, and the other Services that could be pinned. */
function frontOf({ target, services, routes }: NamespaceObjects): Routing & { service?: Service; others: Service[] } {
  const { labels, isUnsplittable } = driverFor(target).pods?.describe(target) ?? {};
  const selecting = services.filter((service) => selects(service, labels));
  const splittable = selecting.filter((service) => !isUnsplittable?.(service));
  const splitting = splittable.map((service) => ({ service, ...routing(routes, service, services, labels) }));
  const routed = splitting.find(({ entries }) => entries.length > 0);
  const service = routed?.service ?? mainOf(splittable, target) ?? mainOf(selecting, target);
  const found = splitting.find((each) => each.service === service) ?? { entries: [], leftOut: [], sources: [] };
  return { ...found, service, others: splittable.filter((each) => each !== service) };
}

/** The presets that may see the workload's requests, the likeliest first. */
export function metricSourcesOf(found: NamespaceObjects): readonly Preset["source"][] {
  return frontOf(found).sources;
}

/** A first policy: a timed canary that any restart of its pods aborts, and with `telemetry` errors too. */
export function draftPolicy(found: NamespaceObjects, telemetry?: Telemetry): Draft {
  const { target } = found;
  const { pods } = driverFor(target);
  const { replicas = 0, hazards = [] } = pods?.describe(target) ?? {};
  const { service, entries, leftOut, sources, others } = frontOf(found);
  const routed = entries.length > 0;
  const weights = routed ? WEIGHTS : (pods?.inPlace ? sharesOfPods : podWeights)(replicas || 1);
  const metrics = [
    { name: "restarts", provider: PODS_PROVIDER, query: "restarts", max: 0 },
    ...(telemetry ? [successMetric(telemetry)] : []),
  ];
  const steps = weights.flatMap((setWeight) => [{ setWeight }, { pause: { duration: "5m" } }]);
  const spec = {
    target: targetRefOf(target),
    service: service?.metadata.name,
    router: entries.length === 1 ? entries[0] : undefined,
    routers: entries.length > 1 ? entries : undefined,
    strategy: { canary: { analysis: { metrics }, steps } },
  };
  const pinnable = routed || !pods?.inPlace ? others : [];
  const notes = [
    !routed && "No route can split its traffic, so the weights are those that whole pods give.",
    ...leftOut,
    ...pinnable.map((each) => `${nameOf(each)} also selects its pods. To pin that too, list it in spec.alsoPin.`),
    ...hazards,
    telemetry
      ? `Fewer than 95% good answers abort a Release, by ${telemetry.source}'s metrics in the provider ${telemetry.provider}. One with no requests waits for some.`
      : `Only restarts are checked. ${sources[0] ? `Add a provider with ${sources[0]}'s metrics to baton.config.yaml, and run this again.` : "Add a metric of your own for errors and latency."}`,
  ];
  return { spec, notes: notes.filter((note) => note !== false) };
}

function successMetric({ source, provider }: Telemetry): Metric {
  return {
    name: "success",
    provider,
    preset: { source, measure: "successRate" },
    min: 0.95,
    interval: "1m",
    onNoData: "wait",
  };
}

type RouterEntry = NonNullable<PolicySpec["router"]>;

interface Routing {
  readonly entries: RouterEntry[];
  readonly leftOut: string[];
  readonly sources: Preset["source"][];
}

/** The routes to a Service that can be split together, and why each of the others cannot. */
function routing(
  routes: readonly Route[],
  { metadata: { namespace = "", name } }: Service,
  services: readonly Service[],
  labels: Labels | undefined,
): Routing {
  const byHost = backendsOfService(namespace, name);
  const leading = routes.filter((route) => reaches(route, byHost));
  const problemOf = ({ router, object, neighbours = [] }: Route, backends: Backends): string | undefined =>
    router.check(object, backends, { ...NO_SPLIT, weight: 50 }, [...services, ...neighbours]);
  const [rule] = leading.every((route) => problemOf(route, byHost))
    ? leading.flatMap((route) => subsetRulesOf(route, byHost))
    : [];
  const subsets = rule?.router
    .subsetsOf?.(rule.object, byHost)
    ?.filter((each) => matchesSelector({ matchLabels: each.labels }, labels));
  const backends = { ...byHost, subsets: subsets?.map((each) => each.name) };
  const chosen = leading
    .filter((route) => (!rule || route.router.subsets) && !problemOf(route, backends))
    .slice(0, MAX_ROUTERS);
  const entryOf = ({ router, object: { metadata } }: Route): RouterEntry => ({
    [router.name]: {
      name: metadata.name,
      namespace: metadata.namespace === namespace ? undefined : metadata.namespace,
      destinationRule: rule?.object.metadata.name,
    },
  });
  const leftOut = leading
    .filter((route) => !chosen.includes(route))
    .map((route) =>
      `${nameOf(route.object)} also leads to its pods, and is not split. ${problemOf(route, byHost) ?? ""}`.trim(),
    );
  return {
    entries: chosen.map(entryOf),
    leftOut,
    sources: chosen.flatMap(({ router, object }) => router.metricSources?.(object) ?? []),
  };
}

function mainOf(services: readonly Service[], target: Target): Service | undefined {
  return services.length === 1 ? services[0] : services.find(({ metadata }) => metadata.name === target.metadata.name);
}

/** The shares nearest to the usual ones that a canary of whole pods has beside `stable` pods. */
function podWeights(stable: number): number[] {
  const sizes = WEIGHTS.map((weight) => Math.max(1, Math.round((stable * weight) / (100 - weight))));
  return [...new Set(sizes)].map((pods) => Math.round(percentOf(pods, pods + stable)));
}

/** The usual weights, less those that would replace no more of `size` pods than the one after them. */
function sharesOfPods(size: number): number[] {
  const count = (weight?: number): number | undefined => weight && Math.ceil((size * weight) / 100);
  return WEIGHTS.filter((weight, index) => count(weight) !== count(WEIGHTS[index + 1]));
}
