import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { ReleaseSpec, RouterName } from "../../../shared/contract/release-spec.ts";
import type { BlueGreen, CanaryStep } from "../../../shared/contract/strategy.ts";
import { NO_SPLIT, type Split } from "../../../shared/core/model/router.ts";
import { ROUTE_BUILDERS } from "../../fixtures/routes.ts";
import type { Random } from "../engine/random.ts";
import { drawAnalysis, drawGate } from "./analyses.ts";
import type { Shape } from "./app.ts";
import { imageOf, NAME, PREVIEW, portsOf } from "./manifests.ts";
import { drawWindows } from "./windows.ts";

type Canary = NonNullable<ReleaseSpec["strategy"]>["canary"];

interface StepKind {
  readonly weight: number;
  readonly fits?: (shape: Shape) => boolean;
  readonly draw: (random: Random, shape: Shape) => CanaryStep;
}

const TESTERS = { header: { name: "x-canary", value: "yes" } };

/** Whether the shape has a router that takes this part of a split. */
function carries({ router, beside }: Shape, part: Partial<Split>): boolean {
  const backends = { namespace: "shop", stable: NAME, canary: `${NAME}-canary` };
  const takes = (name: RouterName): boolean =>
    !ROUTERS[name].check(ROUTE_BUILDERS[name](), backends, { ...NO_SPLIT, ...part });
  return router !== undefined && takes(router) && takes(beside ?? router);
}

const STEP_KINDS: readonly StepKind[] = [
  { weight: 7, draw: (random) => ({ setWeight: random.pick([0, 1, 10, 25, 50, 50, 80, 100]) }) },
  { weight: 3, draw: (random) => ({ pause: { duration: random.pick([1, 5, 20, 45]) } }) },
  { weight: 2, draw: () => ({ pause: {} }) },
  { weight: 5, draw: (random, shape) => ({ analysis: drawAnalysis(random, shape, "step") }) },
  { weight: 1, draw: (random) => ({ gate: drawGate(random) }) },
  {
    weight: 1,
    fits: ({ router, kind }) => router !== undefined && kind === "Deployment",
    draw: (random) => ({
      setCanaryScale: random.pick([{ replicas: 2 }, { weight: 50 }, { matchTrafficWeight: true }]),
    }),
  },
  {
    weight: 1,
    fits: (shape) => carries(shape, { matches: [TESTERS] }),
    draw: () => ({ setHeaderRoute: { name: "testers", match: TESTERS } }),
  },
  {
    weight: 1,
    fits: (shape) => carries(shape, { mirror: 20 }) && !shape.sharedRule && !shape.inPlace,
    draw: (random) => ({ setMirrorRoute: { percent: random.pick([0, 20, 100]) } }),
  },
];

function drawSteps(random: Random, shape: Shape): CanaryStep[] {
  const urn = STEP_KINDS.flatMap((kind) => ((kind.fits?.(shape) ?? true) ? Array(kind.weight).fill(kind) : []));
  return Array.from({ length: random.pick([0, 1, 2, 3, 3, 4, 5]) }, () =>
    random.pick<StepKind>(urn).draw(random, shape),
  );
}

/** Where pods are replaced in place, a weight that falls is refused. */
function withRisingWeights(steps: readonly CanaryStep[]): CanaryStep[] {
  const weights = steps.flatMap(({ setWeight }) => setWeight ?? []).sort((a, b) => a - b);
  return steps.map((step) => (step.setWeight === undefined ? step : { setWeight: weights.shift() }));
}

function drawCanary(random: Random, shape: Shape): Canary {
  const drawn = drawSteps(random, shape);
  const steps = shape.inPlace ? withRisingWeights(drawn) : drawn;
  const watched = steps.some(({ setWeight }) => setWeight) && random.chance(0.25);
  return { steps, analysis: watched ? drawAnalysis(random, shape, "background") : undefined };
}

function drawBlueGreen(random: Random, shape: Shape): BlueGreen {
  return {
    previewService: shape.preview ? PREVIEW : undefined,
    previewReplicaCount: random.maybe(0.4, 1),
    prePromotionAnalysis: random.maybe(0.25, drawAnalysis(random, shape, "step")),
    postPromotionAnalysis: random.maybe(0.25, drawAnalysis(random, shape, "after the switch")),
    scaleDownDelaySeconds: random.pick([0, 5, 30]),
    ...random.pick([{}, { autoPromotionEnabled: false }, { autoPromotionSeconds: 15 }]),
  };
}

export function changeTo({ kind }: Shape, version: string): ReleaseSpec["change"] {
  if (kind === "Service") return { patch: { spec: { selector: { version } } } };
  const patch = { spec: { containers: [{ name: "app", ports: portsOf(version) }] } };
  return { images: { app: imageOf(version) }, ...(version.includes("renamed") && { patch }) };
}

/** What every Release of this app has to say. */
export function addressOf({
  kind,
  router,
  beside,
  besideFirst,
  subsets,
}: Shape): Pick<ReleaseSpec, "target" | "router" | "routers"> {
  const entry = (name: RouterName) => ({ [name]: { name: NAME, ...(subsets && { destinationRule: NAME }) } });
  const target = { kind, name: NAME };
  if (!router || !beside) return { target, router: router && entry(router) };
  return { target, routers: (besideFirst ? [beside, router] : [router, beside]).map(entry) };
}

function drawStickiness(random: Random, shape: Shape, { steps = [] }: Partial<Canary> = {}): ReleaseSpec["stickiness"] {
  const weights = steps.flatMap(({ setWeight }) => setWeight ?? []);
  const rises = weights.every((weight, index) => weight >= (weights[index - 1] ?? 0));
  const sticky = { cookie: "side", token: "t", maxAgeSeconds: 60 };
  return rises && !shape.sharedRule && random.chance(0.25) && carries(shape, { weight: 10, sticky })
    ? { cookie: "side" }
    : undefined;
}

/** A Release's spec, but for its change. */
export function drawSettings(random: Random, shape: Shape, now: number): ReleaseSpec {
  const pods = shape.kind === "Deployment" && {
    keepCanary: random.maybe(0.1, true),
    minCanaryReplicas: random.maybe(0.1, random.between(1, 2)),
    promotion: random.maybe(0.1, "rolling" as const),
    canaryMetadata: random.maybe(0.1, { labels: { track: "canary" } }),
  };
  const canary = shape.blueGreen ? undefined : drawCanary(random, shape);
  return {
    ...addressOf(shape),
    stickiness: drawStickiness(random, shape, canary),
    ...pods,
    paused: random.maybe(0.03, true),
    drain: random.pick([0, 5, 10, 30]),
    progressDeadline: random.pick(["45s", "2m"]),
    maxGap: random.maybe(0.4, "2m"),
    onConflict: random.pick([undefined, "supersede", "queue", "reject"] as const),
    windows: random.chance(0.12) ? drawWindows(random, now) : undefined,
    holdBeforePromotion: random.maybe(0.08, true),
    strategy: canary ? { canary } : { blueGreen: drawBlueGreen(random, shape) },
  };
}
