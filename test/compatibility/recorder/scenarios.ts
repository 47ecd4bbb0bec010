// What the released code is made to do. Each scenario acts first, and records only what follows by itself.
import { createRelease, putVersion } from "../../simulation/actors/developer.ts";
import { changeTo, Fleet, member } from "../../simulation/campaign/fleet.ts";
import { finishRollout, holdEdits } from "../../simulation/engine/edit-admission.ts";
import { LIMIT, modelQuery, type Temper } from "../../simulation/engine/probes.ts";
import type { Shape } from "../../simulation/scenarios/app.ts";
import { NAME, PREVIEW, versionOf } from "../../simulation/scenarios/manifests.ts";
import { addressOf, changeTo as changeOf } from "../../simulation/scenarios/specs.ts";
import { Script } from "../../simulation/script.ts";
import type { Run } from "../recording.ts";
import { Recorder } from "./recorder.ts";

type Scenario = () => Promise<Omit<Run, "name">>;
type Status = Script["status"];

const RELEASE = { kind: "Release", metadata: { name: "web-v2" } };

const TARGETS = {
  "pod-count": {},
  routed: { router: "httpRoute" },
  "blue-green": { blueGreen: true, preview: true },
  Service: { kind: "Service", router: "httpRoute" },
} as const satisfies Record<string, Partial<Shape>>;

function threshold(temper: Temper) {
  const metric = { name: "latency", provider: "lagging", query: modelQuery("latency", temper, "value"), max: LIMIT };
  return { interval: 10, count: 2, metrics: [metric] };
}

/** The tolerance is narrow, so that the verdict takes several measurements. */
function comparison(count?: number) {
  const compare = { bad: modelQuery("errors", "good", "bad"), total: modelQuery("errors", "good", "total") };
  return {
    interval: 10,
    count,
    metrics: [{ name: "errors", provider: "prompt", compare: { ...compare, tolerance: 0.2 } }],
  };
}

/** A strategy with every kind of stage that the target can have. */
function fullStrategy({ kind, blueGreen }: Shape) {
  if (blueGreen) {
    const analyses = { prePromotionAnalysis: comparison(), postPromotionAnalysis: threshold("good") };
    return { blueGreen: { previewService: PREVIEW, previewReplicaCount: 3, autoPromotionSeconds: 15, ...analyses } };
  }
  const analysis = kind === "Service" ? threshold("good") : comparison();
  const waits = [{ pause: { duration: 30 } }, { analysis }, { gate: { hook: "good" } }];
  return { canary: { analysis: threshold("good"), steps: [{ setWeight: 100 }, { setWeight: 25 }, ...waits] } };
}

/** Stops at half of the traffic until it is told to go on. */
function waitingStrategy({ blueGreen }: Shape) {
  return blueGreen
    ? { blueGreen: { previewService: PREVIEW, autoPromotionEnabled: false } }
    : { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } };
}

function stageOf(status: Status): string {
  const measured = status?.analysis?.metrics.some(({ measurements }) => measurements.length > 0);
  return status ? `${status.stage}${measured ? " after a measurement" : ""}` : "no status";
}

function scripted(shape: Partial<Shape>, act: (script: Script) => unknown, only?: readonly string[]): Scenario {
  return async () => {
    const script = new Script(shape);
    const recorder = new Recorder(script.sim);
    await act(script);
    const requested = script.sim.time.now;
    return recorder.record(() => {
      const name = script.sim.time.now === requested ? "the start" : stageOf(script.app.releases.at(-1)?.status);
      return !only || only.includes(name) ? name : undefined;
    });
  };
}

async function waiting(script: Script): Promise<void> {
  script.start([], { strategy: waitingStrategy(script.app.shape) });
  await script.until((status) => status?.stage === "pause");
}

function promoted(script: Script): void {
  script.start([], { strategy: fullStrategy(script.app.shape) });
}

/** A Release that is paused while it marks stops in `prepare`, which a target with no router otherwise skips. */
async function resumed(script: Script): Promise<void> {
  promoted(script);
  await script.until((status) => status?.stage === "mark");
  const land = await script.stall(/^PUT .*\/(deployments|services)\/web$/);
  script.send("PAUSE");
  await script.until((status) => status?.phase === "Paused");
  land();
  await script.until((status) => status?.stage === "prepare");
  await script.sim.runFor(5000);
  script.send("RESUME");
}

async function startedPaused(script: Script): Promise<void> {
  script.start([], { strategy: fullStrategy(script.app.shape), paused: true });
  await script.sim.runFor(5000);
  script.send("RESUME");
}

async function abortedInPromotion(script: Script): Promise<void> {
  const { app } = script;
  await waiting(script);
  script.send("PROMOTE");
  await script.until((status) => status?.stage === "promote");
  app.site.lag = 2000;
  await script.until(() => versionOf(app.get("Service", `${NAME}-primary`) ?? app.target) === "v2");
  script.send("ABORT");
  await script.until((status) => status?.stage === "revert");
  app.site.lag = 20;
}

function commanded(action: Parameters<Script["send"]>[0]) {
  return async (script: Script): Promise<void> => {
    await waiting(script);
    await script.sim.runFor(5000);
    script.send(action);
  };
}

async function deletedByForce(script: Script): Promise<void> {
  await waiting(script);
  script.app.meddle("deletion");
  script.app.delete(RELEASE);
  script.app.patch(RELEASE, { metadata: { finalizers: null } });
}

async function deleted(script: Script): Promise<void> {
  await waiting(script);
  script.app.delete(RELEASE);
}

function secondRelease(onConflict: "queue" | "supersede") {
  return async (script: Script): Promise<void> => {
    const { app, sim } = script;
    script.start([{ setWeight: 50 }, { pause: { duration: 120 } }]);
    await script.until((status) => status?.stage === "pause");
    const strategy = { canary: { steps: [{ setWeight: 50 }] } };
    const spec = { ...addressOf(app.shape), change: changeOf(app.shape, app.newVersion()), strategy, onConflict };
    sim.request(app, { action: "START", name: "web-v3", spec });
  };
}

async function rolledBack(script: Script): Promise<void> {
  script.start([{ setWeight: 50 }]);
  await script.until((status) => status?.stage === "done");
  await script.sim.runFor(5000);
  script.sim.request(script.app, { action: "ROLLBACK", target: { name: NAME } });
}

/** The comparison has few looks to spare. */
function comparedBriefly(script: Script): void {
  script.start([{ setWeight: 50 }, { analysis: comparison(3) }]);
}

function appliedWithKubectl({ app }: Script): void {
  const strategy = { canary: { steps: [{ setWeight: 50 }] } };
  createRelease(app, "web-v2", { ...addressOf(app.shape), change: changeOf(app.shape, app.newVersion()), strategy });
}

function triggered(trigger: "admission" | "pause", temper: Temper): Scenario {
  const edit = async (script: Script): Promise<void> => {
    const { app } = script;
    app.site.cluster.admit(finishRollout(app.site.cluster));
    if (trigger === "admission") app.site.cluster.mutate(holdEdits);
    const strategy = { canary: { steps: [{ setWeight: 50 }, { analysis: threshold(temper) }] } };
    const spec = { ...addressOf(app.shape), strategy, trigger: "onTemplateChange" };
    app.create({ apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name: NAME }, spec });
    await script.until(() => app.target?.metadata.labels?.["baton.dev/trigger"] === trigger);
    await script.sim.runFor(5000);
    putVersion(app, app.newVersion());
  };
  const only = ["the start", "mark", "analyze", "promote", "withdraw", "unmark", "done"];
  return async () => ({ trigger, ...(await scripted({}, edit, only)()) });
}

function campaign(settings: Partial<Fleet["spec"]>, act?: (fleet: Fleet) => Promise<void>): Scenario {
  return async () => {
    const waves = [{ clusters: ["east"], bake: 30, analysis: threshold("good") }, { clusters: ["west"] }];
    const fleet = new Fleet({ releases: [member("api"), member("web")], waves, ...settings });
    const recorder = new Recorder(fleet.sim);
    fleet.send("START");
    await act?.(fleet);
    return recorder.record(() => {
      const { stage = "the start", step = 0, clusters = [] } = fleet.status ?? {};
      const cells = clusters.map(({ cells }) => cells[1]?.state).join("/");
      return fleet.status ? `${stage} in wave ${step + 1} with web ${cells}` : stage;
    });
  };
}

function campaignCommand(action: "PROMOTE" | "ABORT") {
  const waves = [{ clusters: ["east"] }, { clusters: ["west"], approval: true }];
  return campaign({ waves }, async (fleet) => {
    await fleet.sim.runUntil(() => fleet.status?.stage === "approve");
    await fleet.sim.runFor(5000);
    fleet.send(action);
  });
}

const BREAKS_IN_WEST = {
  clusters: ["west"],
  release: "web",
  spec: { change: changeTo("v2crash"), progressDeadline: 30 },
};
const START = ["the start"];

export const SCENARIOS: Readonly<Record<string, Scenario>> = {
  ...Object.fromEntries(
    Object.entries(TARGETS).flatMap(([target, shape]) => [
      [`${target}: promoted`, scripted(shape, promoted)],
      [`${target}: resumed`, scripted(shape, resumed, START)],
      [`${target}: aborted in its promotion`, scripted(shape, abortedInPromotion)],
      [`${target}: aborted at a pause`, scripted(shape, commanded("ABORT"), [...START, "withdraw", "drain"])],
      [`${target}: deleted by force`, scripted(shape, deletedByForce, START)],
      [`${target}: started paused`, scripted(shape, startedPaused, START)],
    ]),
  ),
  ...Object.fromEntries(
    (["grpcRoute", "istioVirtualService", "albIngress"] as const).flatMap((router) => [
      [`${router}: promoted at a pause`, scripted({ router }, commanded("PROMOTE"), START)],
      [`${router}: deleted by force`, scripted({ router }, deletedByForce, START)],
    ]),
  ),
  "pod-count: deleted": scripted({}, deleted, START),
  "pod-count: queued behind another": scripted({}, secondRelease("queue"), ["claim"]),
  "pod-count: superseded": scripted({}, secondRelease("supersede"), [...START, "claim"]),
  "pod-count: a comparison with count 3": scripted({}, comparedBriefly, ["analyze", "analyze after a measurement"]),
  "pod-count: rolled back": scripted({}, rolledBack),
  "pod-count: applied with kubectl": scripted({}, appliedWithKubectl, START),
  "trigger by admission: a good edit": triggered("admission", "good"),
  "trigger by admission: a bad edit": triggered("admission", "bad"),
  "trigger by pause: a good edit": triggered("pause", "good"),
  "trigger by pause: a bad edit": triggered("pause", "bad"),
  "Campaign: succeeds": campaign({}),
  "Campaign: approved": campaignCommand("PROMOTE"),
  "Campaign: aborted": campaignCommand("ABORT"),
  "Campaign: fails and rolls back": campaign({ overrides: [BREAKS_IN_WEST], onFailure: "rollback" }, (fleet) =>
    fleet.sim.runUntil(() => fleet.status?.step === 1),
  ),
};
