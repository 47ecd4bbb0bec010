import type { Analysis } from "../../../shared/contract/analysis.ts";
import { formatDuration, millis, SECOND } from "../../../shared/contract/duration.ts";
import { flag, percent } from "../../../shared/contract/fields.ts";
import { MAX_STEPS } from "../../../shared/contract/limits.ts";
import type { CanaryStep, Strategy } from "../../../shared/contract/strategy.ts";
import type { Field } from "../field.ts";
import {
  goDuration,
  headerMatch,
  INEXACT_MATCH,
  NO_DAEMON_SET_ROUTER,
  type RouterEntry,
  stepRefusal,
  whole,
} from "../values.ts";
import { type Context, metricOf } from "./metrics.ts";
import { type Gates, gatesOf, type Pace } from "./webhooks.ts";

const SHORTEST_INTERVAL = 10 * SECOND;
const KUBERNETES_ITERATIONS = 10;

type Routers = readonly RouterEntry[];

/** The checks of a Canary, and how often they run. */
interface Checks extends Pace {
  readonly analysis: Analysis | undefined;
}

export function strategyOf(source: Field, context: Context, routers: Routers): Strategy {
  const routed = routers.length > 0;
  const checks = checksOf(source, context);
  const iterations =
    source.at("iterations").read(whole) || (context.provider === "kubernetes" ? KUBERNETES_ITERATIONS : 0);
  source.at("stepWeightPromotion").waive("at promotion the rest of the pods are replaced at the workload's own pace");
  if (iterations > 0) {
    for (const key of ["stepWeight", "stepWeights", "maxWeight"])
      source.at(key).waive("has no effect beside iterations, as in Flagger");
    if (!routed && !context.names.isDaemonSet) return blueGreen(source, checks, iterations, context);
  }
  const gates = gatesOf(source.at("webhooks"), checks, context.conversion.connections);
  if (context.names.isDaemonSet) return nodeByNode(source, checks, gates, iterations);
  const scale = (setCanaryScale: CanaryStep["setCanaryScale"]): CanaryStep[] =>
    routed && !context.names.isService ? [{ setCanaryScale }] : [];
  const tests = gates("pre-rollout");
  const opening = [
    ...gates("confirm-rollout"),
    ...(iterations > 0 || tests.length > 0 ? scale({ weight: 100 }) : []),
    ...tests,
  ];
  const closing = gates("confirm-promotion");
  if (iterations > 0)
    return { canary: { steps: [...opening, ...iterated(source, checks, gates, iterations, routers), ...closing] } };
  const resize = tests.length > 0 ? scale({ matchTrafficWeight: true }) : [];
  const steps = [...opening, ...resize, ...weighted(source, checks, gates, routers), ...closing];
  // A step's analysis holds the weight until its metrics pass; the background one counts failures over all steps.
  return { canary: { analysis: checks.analysis, steps } };
}

/** A DaemonSet has no pod of the new version before its first weight, so its pre-rollout tests come after that. */
function nodeByNode(source: Field, checks: Checks, gates: Gates, iterations: number): Strategy {
  if (source.at("match").items().length > 0) source.at("match").refuse(NO_DAEMON_SET_ROUTER);
  if (source.at("mirror").read(flag)) source.at("mirror").refuse(NO_DAEMON_SET_ROUTER);
  source.at("mirrorWeight").take();
  if (iterations > 0) {
    const cause = "blue-green needs a second pod on every node, and Baton replaces a DaemonSet's pods";
    source.at("iterations").refuse(`${cause}; --partial runs these checks on 1% of the nodes, which then serve`);
  }
  const tests = gates("pre-rollout");
  if (tests.length > 0)
    source.at("webhooks").note("a pre-rollout test runs once the first pods are replaced, and serve");
  const check = repeated(gates("rollout"), checks, iterations || 1);
  const raises = (iterations > 0 ? [1] : weightsOf(source)).flatMap((setWeight, index) => [
    ...gates("confirm-traffic-increase"),
    { setWeight },
    ...(index === 0 ? tests : []),
    ...check,
  ]);
  const steps = [...gates("confirm-rollout"), ...raises, ...gates("confirm-promotion")];
  return { canary: { analysis: iterations > 0 ? undefined : checks.analysis, steps } };
}

function checksOf(source: Field, context: Context): Checks {
  const interval = formatDuration(Math.max(SHORTEST_INTERVAL, millis(source.at("interval").read(goDuration) ?? "1m")));
  const metrics = source
    .at("metrics")
    .items()
    .flatMap((metric) => metricOf(metric, context) ?? []);
  const threshold = source.at("threshold").read(whole) || 1;
  const failureLimit = Math.floor((threshold - 1) / Math.max(1, metrics.length));
  if (metrics.length === 0) return { interval, failureLimit, analysis: undefined };
  source
    .at("threshold")
    .note(
      `Flagger rolls back at failed check ${threshold} of all metrics together; Baton counts by metric, so each may fail ${failureLimit} times, and have that many errors or empty results in a row`,
    );
  const limits = { failureLimit, inconclusiveLimit: failureLimit, consecutiveErrorLimit: failureLimit };
  return { interval, failureLimit, analysis: { interval, ...limits, onNoData: "abort", metrics } };
}

function rounds({ analysis, interval }: Checks, count: number): CanaryStep {
  return analysis
    ? { analysis: { count, ...analysis } }
    : { pause: { duration: formatDuration(count * millis(interval)) } };
}

function weighted(source: Field, checks: Checks, gates: Gates, routers: Routers): CanaryStep[] {
  const check = [...gates("rollout"), rounds(checks, 1)];
  const mirror = mirrorOf(source, routers);
  const mirroring = mirror ? [mirror, ...check, { setMirrorRoute: { percent: 0 } }] : [];
  const raise = (setWeight: number): CanaryStep[] => [...gates("confirm-traffic-increase"), { setWeight }, ...check];
  return [...mirroring, ...weightsOf(source).flatMap(raise)];
}

function weightsOf(source: Field): number[] {
  const step = source.at("stepWeight").read(percent);
  const listed = source
    .at("stepWeights")
    .items()
    .map((each) => each.need(percent));
  if (listed.length > 0) {
    if (step) source.at("stepWeight").refuse("stands beside stepWeights; keep one of the two");
    source.at("maxWeight").waive("has no effect beside stepWeights, as in Flagger");
    return listed;
  }
  if (!step) throw source.invalid("needs stepWeight, stepWeights or iterations");
  const most = source.at("maxWeight").read(percent) || 100;
  if (most % step !== 0) source.at("maxWeight").note("the last step stops at maxWeight, where Flagger goes past it");
  return Array.from({ length: Math.ceil(most / step) }, (_, index) => Math.min(most, (index + 1) * step));
}

function mirrorOf(source: Field, routers: Routers): CanaryStep | undefined {
  const share = source.at("mirrorWeight").read(percent) || 100;
  if (!source.at("mirror").read(flag)) return undefined;
  const refusal = stepRefusal("setMirrorRoute", routers);
  return refusal ? source.at("mirror").refuse(refusal) : { setMirrorRoute: { percent: share } };
}

/** A/B testing if there are matches, and otherwise blue-green through the router. */
function iterated(source: Field, checks: Checks, gates: Gates, iterations: number, routers: Routers): CanaryStep[] {
  const matches = source.at("match").items();
  const routes = matches.flatMap((match, index) => headerStep(match, `match-${index + 1}`, routers) ?? []);
  if (routers[0]?.nginxIngress && routes.filter((each) => each.setHeaderRoute?.match?.header).length > 1)
    source.at("match").refuse("a canary Ingress takes one header");
  const mirror = mirrorOf(source, routers);
  if (matches.length === 0 && !mirror) source.note("the canary gets no live traffic, so its metrics need a load test");
  const tests = repeated(gates("rollout"), checks, iterations);
  const confirmations = gates("confirm-traffic-increase");
  const steps = [...confirmations, ...routes, ...(mirror ? [mirror] : []), ...tests];
  return mirror ? [...steps, { setMirrorRoute: { percent: 0 } }] : steps;
}

/** Calls between the measurements make each a step of its own, so the steps share out the failures. */
function repeated(calls: CanaryStep[], checks: Checks, iterations: number): CanaryStep[] {
  if (calls.length === 0) return [rounds(checks, iterations)];
  const analysis = checks.analysis && {
    ...checks.analysis,
    failureLimit: Math.floor(checks.failureLimit / iterations),
  };
  const round = [...calls, rounds({ ...checks, analysis }, 1)];
  // Any more would be refused as too many steps all the same.
  return Array.from({ length: Math.min(iterations, MAX_STEPS) }, () => round).flat();
}

function headerStep(match: Field, name: string, [router]: Routers): CanaryStep | undefined {
  const [header, second] = match.at("headers").entries();
  if (!header?.at("exact").present || second || match.entries().length > 1) return match.refuse(INEXACT_MATCH);
  // For NGINX, Flagger takes this header's value as the name of a cookie.
  const cookie = router?.nginxIngress &&
    header.key === "cookie" && { name: header.at("exact").text(), value: "always" };
  return { setHeaderRoute: { name, match: cookie ? { cookie } : headerMatch(header.key, header.at("exact")) } };
}

function blueGreen(source: Field, checks: Checks, iterations: number, { names }: Context): Strategy {
  for (const webhook of source.at("webhooks").items()) webhook.refuse("Baton's blue-green strategy has no gates");
  mirrorOf(source, []);
  const { analysis, pause } = rounds(checks, iterations);
  const autoPromotionSeconds = pause?.duration === undefined ? undefined : millis(pause.duration) / SECOND;
  return {
    blueGreen: { previewService: `${names.service}-canary`, prePromotionAnalysis: analysis, autoPromotionSeconds },
  };
}
