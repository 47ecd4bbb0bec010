// StatefulSets and DaemonSets, whose own pods are replaced. `imported` holds each policy to Baton's own checks.
import { describe, expect, test } from "vitest";
import { canarySize } from "../../../shared/core/model/sizing.ts";
import { expectRefused, imported, input, runImport } from "./run.ts";

const workload = (kind: string, name: string, more: object) => ({
  apiVersion: "apps/v1",
  kind,
  metadata: { name },
  ...more,
});
const weights = (steps) => steps.flatMap(({ setWeight }) => setWeight ?? []);

describe("Kruise", () => {
  function rollout(kind: string, canary: object = {}, apiVersion = "apps/v1") {
    const [made] = input("kruise");
    Object.assign(made.spec.workloadRef, { apiVersion, kind });
    Object.assign(made.spec.strategy.canary, canary);
    return made;
  }
  const unrouted = (kind: string, steps: object[], more: object = {}) =>
    rollout(kind, { trafficRoutings: undefined, steps, ...more });
  const sized = (kind: string, size: number) =>
    workload(
      kind,
      "search",
      kind === "DaemonSet" ? { status: { desiredNumberScheduled: size } } : { spec: { replicas: size } },
    );

  test.for([
    ["StatefulSet", "onTemplateChange", "has no partition of Kruise's"],
    ["DaemonSet", undefined, "is not left on OnDelete"],
  ])("a %s's batches become weights", async ([kind, trigger, check]) => {
    const batches = [{ replicas: 1 }, { replicas: "60%", pause: { duration: 60 } }, { replicas: "100%" }];
    const ignored = { enableExtraWorkloadForCanary: true, patchPodTemplateMetadata: { labels: { a: "b" } } };
    const { spec, stderr } = await imported([unrouted(kind, batches, ignored)]);
    const steps = [
      { setWeight: 1 },
      { pause: {} },
      { setWeight: 60 },
      { pause: { duration: "1m" } },
      { setWeight: 100 },
    ];
    expect(spec).toEqual({
      target: { kind, name: "search" },
      trigger,
      readinessTolerance: 20,
      strategy: { canary: { steps } },
    });
    expect(stderr).toContain(`${kind.toLowerCase()}/search ${check}`);
    expect(stderr.includes("rolls an edit of its template out with no steps")).toBe(!trigger);
    expect(stderr).not.toMatch(/deployment|leave room|gives 50%/i);
  });

  test.for([
    ["StatefulSet", 3],
    ["StatefulSet", 7],
    ["DaemonSet", 49],
  ] as const)("a %s of %i replaces as many pods as each count says", async ([kind, size]) => {
    const counts = [1, 2, size];
    const counted = unrouted(
      kind,
      counts.map((replicas) => ({ replicas })),
    );
    const { spec, steps } = await imported([counted, sized(kind, size)]);
    const pods = weights(steps).map((weight) => canarySize(spec, { weight, mirror: 0, matches: [] }, size, true));
    expect(pods).toEqual(counts);
    await expectRefused([counted], "steps[1].replicas: a pod count needs");
  });

  test("a routed StatefulSet gets no more pods and no more traffic than it did", async () => {
    const { spec, steps } = await imported([rollout("StatefulSet")]);
    expect(spec).toMatchObject({ service: "search", router: { httpRoute: { name: "storefront" } } });
    expect(steps).toEqual([
      { setHeaderRoute: { name: "step-1-match-1", match: { header: { name: "x-tester", value: "yes" } } } },
      { pause: {} },
      { setHeaderRoute: { name: "step-1-match-1" } },
      { setWeight: 30 },
      { pause: { duration: "10m" } },
      { setWeight: 100 },
    ]);
    const busy = await imported([rollout("StatefulSet", { steps: [{ replicas: "20%", traffic: "50%" }] })]);
    expect(weights(busy.steps)).toEqual([20]);
  });

  test("a weight never falls", async () => {
    const { steps, stderr } = await imported([
      unrouted("StatefulSet", [{ replicas: 2 }, { replicas: "20%" }]),
      sized("StatefulSet", 4),
    ]);
    expect(steps).toEqual([{ setWeight: 50 }, { pause: {} }, { pause: {} }]);
    expect(stderr).toContain("weight never falls");
  });

  test("v1alpha1's weight alone is the share of pods", async () => {
    const made = unrouted("StatefulSet", [{ weight: 25 }, { weight: 100 }]);
    made.apiVersion = "rollouts.kruise.io/v1alpha1";
    Object.assign(made.spec, { objectRef: { workloadRef: made.spec.workloadRef }, workloadRef: undefined });
    expect((await imported([made])).steps).toEqual([{ setWeight: 25 }, { pause: {} }, { setWeight: 100 }]);
  });

  const blueGreen = rollout("StatefulSet");
  blueGreen.spec.strategy = { blueGreen: { steps: [{ replicas: "100%", traffic: "0%" }] } };
  const surging = { spec: { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } } };
  const halves = [{ replicas: "50%" }];

  test.for<[string, object[]]>([
    ["workloadRef.kind: ", [rollout("StatefulSet", {}, "apps.kruise.io/v1beta1")]],
    ["workloadRef.kind: ", [rollout("DaemonSet", {}, "apps.kruise.io/v1alpha1")]],
    ["strategy.blueGreen: a StatefulSet's own pods", [blueGreen]],
    ["trafficRoutings[0]: needs a router, and Baton splits no", [rollout("DaemonSet")]],
    [
      "Service search governs",
      [rollout("StatefulSet"), workload("StatefulSet", "search", { spec: { serviceName: "search" } })],
    ],
    ["rollingUpdate.maxUnavailable: ", [unrouted("DaemonSet", halves), workload("DaemonSet", "search", surging)]],
    [
      "the policy of StatefulSet search has that name",
      [unrouted("StatefulSet", halves), unrouted("DaemonSet", halves)],
    ],
  ])("refused: %s", ([problem, documents]) => expectRefused(documents, problem));

  test("--partial keeps a routed DaemonSet's batches, and waits before the promotion", async () => {
    const { spec, steps } = await runImport([rollout("DaemonSet")], "--partial");
    expect(spec).toMatchObject({ holdBeforePromotion: true });
    expect(weights(steps)).toEqual([50, 100]);
  });
});

describe("Flagger's DaemonSet", () => {
  function canary({ spec = {}, analysis = {}, query }: { spec?: object; analysis?: object; query?: string } = {}) {
    const [made, template] = input("flagger");
    made.spec.targetRef.kind = "DaemonSet";
    made.spec.analysis.metrics.shift();
    Object.assign(made.spec.analysis, analysis);
    Object.assign(made.spec, spec);
    template.spec.query = query ?? template.spec.query;
    return [made, template];
  }
  const builtIn = { metrics: [{ name: "request-success-rate", thresholdRange: { min: 99 } }] };

  test("weights are shares of its pods, and the pre-rollout test follows the first", async () => {
    const { spec, steps } = await imported(canary());
    expect(spec).toMatchObject({ target: { kind: "DaemonSet", name: "cart" } });
    expect([spec.router, spec.trigger]).toEqual([undefined, undefined]);
    expect(steps.map((step) => step.setWeight ?? Object.keys(step)[0])).toEqual([
      20,
      "gate",
      "analysis",
      40,
      "analysis",
      50,
      "analysis",
    ]);
    expect(spec.strategy.canary.analysis.metrics[0].query).toContain('pod=~"{{canary.pods}}"');
  });

  test("a query for its pods' names selects the new ones", async () => {
    const { spec } = await imported(canary({ query: 'sum(up{pod=~"{{ target }}-[0-9a-zA-Z]+"})' }));
    expect(spec.strategy.canary.analysis.metrics[0].query).toBe('sum(up{pod=~"{{canary.pods}}"})');
  });

  test("the cut-over restores the version, starts the pods, moves the traffic, and only then stops the primary", async () => {
    const { stderr } = await imported(canary());
    const places = [
      "delete canaries.flagger.app cart --cascade=orphan",
      "give it the images and settings of cart-primary",
      '"flagger.app/scale-to-zero":null',
      "rollout status daemonset/cart",
      "Change the selector of Service cart",
      "Save VirtualService cart",
      "delete service cart-primary cart-canary",
      "delete daemonset/cart-primary",
    ].map((text) => stderr.indexOf(text));
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
    expect(stderr).not.toMatch(/deployment/i);
  });

  test("blue-green is refused, and --partial runs its checks on the first nodes", async () => {
    const documents = canary({
      spec: { provider: "kubernetes" },
      analysis: { ...builtIn, webhooks: [], iterations: 5 },
    });
    await expectRefused(documents, "iterations: blue-green needs a second pod on every node");
    const { spec, steps } = await runImport(documents, "--partial");
    expect(spec.holdBeforePromotion).toBe(true);
    expect(steps).toMatchObject([{ setWeight: 1 }, { analysis: { count: 5, metrics: [{ min: 99 }] } }]);
  });

  test.for<[object, string]>([
    [{ analysis: builtIn }, "do not tell a DaemonSet's two versions apart"],
    [{ analysis: { mirror: true } }, "mirror: needs a router"],
    [{ analysis: { match: [{ headers: { a: { exact: "b" } } }] } }, "match: needs a router"],
    [{ analysis: { sessionAffinity: { cookieName: "c" } } }, "sessionAffinity: needs a router"],
    [{ analysis: { stepWeight: undefined, stepWeights: [50, 20] } }, "lowers the weight"],
    [{ query: 'sum(up{destination_workload="{{ target }}"})' }, "would measure stable"],
    [{ query: 'sum(up{service="{{ service }}-canary"})' }, "would measure stable"],
  ])("refused: %j", ([settings, problem]) => expectRefused(canary(settings), problem));
});
