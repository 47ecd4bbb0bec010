import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import type { PolicySpec } from "../../contract/policy.ts";
import type { RouterName } from "../../contract/release-spec.ts";
import { serviceCopyName } from "../kubernetes/names.ts";
import { nameOf, type Service } from "../kubernetes/objects.ts";
import { selects } from "../kubernetes/selectors.ts";
import type { Target } from "../model/observed.ts";
import type { Route } from "../model/router.ts";
import { NO_SPLIT } from "../model/router.ts";
import { percentOf } from "../model/sizing.ts";
import { driverFor } from "../targets/index.ts";

export interface NamedRoute extends Route {
  readonly name: RouterName;
}

/** A Deployment, and the Services and routes of its namespace. */
export interface NamespaceObjects {
  readonly target: Target;
  readonly services: readonly Service[];
  readonly routes: readonly NamedRoute[];
}

export interface Draft {
  readonly spec: PolicySpec;
  /** What was chosen for the user, and what is theirs to decide. */
  readonly notes: readonly string[];
}

const WEIGHTS = [5, 25, 50];

/** A first policy, which needs no config: a timed canary that any restart of its pods aborts. */
export function draftPolicy({ target, services, routes }: NamespaceObjects): Draft {
  const { replicas = 0, labels, hazards = [] } = driverFor(target).pods?.describe(target) ?? {};
  const selecting = services.filter((service) => selects(service, labels));
  const candidates = selecting.flatMap((service) =>
    routes.filter((route) => splits(route, service)).map((route) => ({ service, route })),
  );
  const [{ service = mainOf(selecting, target), route = undefined } = {}, ...unused] = candidates;
  const weights = route ? WEIGHTS : podWeights(replicas || 1);
  const metrics = [{ name: "restarts", provider: PODS_PROVIDER, query: "restarts", max: 0 }];
  const steps = weights.flatMap((setWeight) => [{ setWeight }, { pause: { duration: "5m" } }]);
  const spec = {
    target: { name: target.metadata.name },
    service: service?.metadata.name,
    router: route && { [route.name]: { name: route.object.metadata.name } },
    strategy: { canary: { analysis: { metrics }, steps } },
  };
  const others = selecting.filter((each) => each !== service);
  const notes = [
    !route && "No route in this namespace can split its traffic, so the weights are those that whole pods give.",
    ...unused.map(({ route }) => `${nameOf(route.object)} also leads to its pods, and is not split.`),
    ...others.map((each) => `${nameOf(each)} also selects its pods. To pin that too, list it in spec.alsoPin.`),
    ...hazards,
    "Only restarts are checked. Add a metric of your own for errors and latency.",
  ];
  return { spec, notes: notes.filter((note) => note !== false) };
}

function splits({ router, object }: Route, { metadata: { namespace = "", name } }: Service): boolean {
  const backends = { namespace, stable: name, canary: serviceCopyName(name, "canary") };
  return router.share(object, backends) !== undefined && !router.check(object, backends, { ...NO_SPLIT, weight: 50 });
}

function mainOf(services: readonly Service[], target: Target): Service | undefined {
  return services.length === 1 ? services[0] : services.find(({ metadata }) => metadata.name === target.metadata.name);
}

/** The shares nearest to the usual ones that a canary of whole pods has beside `stable` pods. */
function podWeights(stable: number): number[] {
  const sizes = WEIGHTS.map((weight) => Math.max(1, Math.round((stable * weight) / (100 - weight))));
  return [...new Set(sizes)].map((pods) => Math.round(percentOf(pods, pods + stable)));
}
