import { SECOND } from "../../../shared/contract/duration.ts";
import { isFinal, type StoredRelease } from "../../../shared/core/model/release.ts";
import type { App } from "../scenarios/app.ts";
import type { Simulation } from "../simulation.ts";
import { putVersion } from "./developer.ts";

/** `words` are what the pattern captured from the message. */
export type Remedy = (sim: Simulation, app: App, name: string, words: readonly string[]) => void;

const ROUNDS_EVERY = 30 * SECOND;

const KINDS: Readonly<Record<string, string>> = {
  service: "Service",
  deployment: "Deployment",
  replicaset: "ReplicaSet",
  pod: "Pod",
};

const REMEDIES: readonly (readonly [RegExp, Remedy])[] = [
  [/baton promote /, (sim, app, name) => sim.request(app, { action: "PROMOTE", name })],
  [/baton resume /, (sim, app, name) => sim.request(app, { action: "RESUME", name })],
  [/baton abort |Frozen \(for good\)/, (sim, app, name) => sim.request(app, { action: "ABORT", name })],
  [/has 0 replicas\. Scale it up/, (_, app) => scaleUp(app)],
  [/kubectl rollout (undo|resume) /, (_, app) => putVersion(app, "v1", { paused: false })],
  [/kubectl delete (\w+)\/(\S+)/, (_sim, app, _name, words) => giveUp(app, words)],
];

/**
 * Once faults have stopped, does whatever each Release's message asks for, and nothing else.
 * So a Release that still does not finish is waiting for a reason that it does not state.
 */
export function onCall(sim: Simulation, more: typeof REMEDIES = []): void {
  for (const app of sim.apps) for (const release of app.releases) attend(sim, app, release, [...REMEDIES, ...more]);
  sim.time.after(ROUNDS_EVERY, () => onCall(sim, more));
}

function attend(sim: Simulation, app: App, release: StoredRelease, remedies: typeof REMEDIES): void {
  if (isFinal(release)) return;
  for (const [asks, remedy] of remedies) {
    const [asked, ...words] = asks.exec(release.status?.message ?? "") ?? [];
    if (asked) remedy(sim, app, release.metadata.name, words);
  }
}

function giveUp(app: App, [resource = "", name = ""]: readonly string[]): void {
  app.meddle(resource === "pod" ? "pods" : "deletion");
  app.delete({ kind: KINDS[resource], metadata: { name } });
}

function scaleUp(app: App): void {
  app.scale(2);
}
