// What a released commit stored must open and finish under today's code. record.ts writes the fixtures.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../cli/input/config-file.ts";
import { campaignSpec } from "../../shared/contract/campaign-spec.ts";
import { campaignStatus } from "../../shared/contract/campaign-status.ts";
import { event } from "../../shared/contract/events.ts";
import { policySpec } from "../../shared/contract/policy.ts";
import { releaseSpec } from "../../shared/contract/release-spec.ts";
import { releaseStatus } from "../../shared/contract/release-status.ts";
import { finishRollout, holdEdits } from "../simulation/engine/edit-admission.ts";
import { Simulation } from "../simulation/simulation.ts";
import { marksOn, outcomeOf, runToRest } from "./outcome.ts";
import { RECORDING_FILE, type Run, readRecording, type Snapshot } from "./recording.ts";

const FIXTURES = join(import.meta.dirname, "fixtures");

const SPECS = { Release: releaseSpec, Campaign: campaignSpec, ReleasePolicy: policySpec };
const STATUSES = { Release: releaseStatus, Campaign: campaignStatus };

/** The stages that a kind of target never enters. */
const STAGES_WITHOUT = { "pod-count": [], routed: [], "blue-green": ["gate"], Service: ["shrink"] };

function objectsIn(snapshots: readonly Snapshot[], kind?: string) {
  const objects = snapshots.flatMap(({ clusters }) => Object.values(clusters).flat());
  return objects.filter((object) => kind === undefined || object.kind === kind);
}

function stagesIn(snapshots: readonly Snapshot[], kind: string): Set<string> {
  return new Set(objectsIn(snapshots, kind).flatMap(({ status }) => status?.stage ?? []));
}

/** Today's handlers, on the clusters and queues of a snapshot. */
async function upgraded({ trigger }: Run, { time, clusters, messages }: Snapshot): Promise<Simulation> {
  const sim = new Simulation(0, false);
  const sites = Object.keys(clusters).map((name) => sim.addSite(name));
  let arrived = false;
  sim.time.after(time - sim.time.now, () => {
    arrived = true;
  });
  await sim.runUntil(() => arrived);
  for (const { name, cluster } of sites) {
    cluster.load(clusters[name]);
    if (trigger) cluster.admit(finishRollout(cluster));
    if (trigger === "admission") cluster.mutate(holdEdits);
  }
  for (const { queue, body, dueAt } of messages) sim.platform.queues.send(queue, body, Math.max(0, dueAt - time));
  return sim;
}

/** Learning the size of bursts takes more looks than this Release allows, so it asks a person, as the changelog says. */
async function waiveComparison(sim: Simulation): Promise<void> {
  const [release] = sim.platform.sites[0].cluster.list("Release");
  expect(release.status.pauseConditions).toMatchObject([{ reason: "InconclusiveAnalysis" }]);
  const { namespace, name } = release.metadata;
  sim.platform.queues.send("requests", JSON.stringify({ action: "PROMOTE", namespace, name }));
  await runToRest(sim);
}

describe.each(readdirSync(FIXTURES))("commit %s", (commit) => {
  const { runs, releaseStages, campaignStages, queues } = readRecording(join(FIXTURES, commit, RECORDING_FILE));
  const snapshotsOf = (prefix: string): Snapshot[] =>
    runs.filter(({ name }) => name.startsWith(prefix)).flatMap(({ snapshots }) => snapshots);
  const all = snapshotsOf("");
  const messages = all.flatMap((snapshot) => snapshot.messages);

  describe("the fixtures have", () => {
    test.each(Object.entries(STAGES_WITHOUT))("every stage of a %s Release", (target, absent) => {
      const stages = releaseStages.filter((stage) => !absent.includes(stage));
      expect(stagesIn(snapshotsOf(`${target}:`), "Release")).toEqual(new Set(stages));
    });

    test("every stage of a Campaign", () => {
      expect(stagesIn(all, "Campaign")).toEqual(new Set(campaignStages));
    });

    test("a message in every queue", () => {
      expect(new Set(messages.map(({ queue }) => queue))).toEqual(new Set(queues));
    });

    test.each(["pod-count", "routed", "blue-green"])("a comparison under way in a %s Release", (target) => {
      const metrics = objectsIn(snapshotsOf(`${target}:`), "Release").flatMap(
        ({ status }) => status?.analysis?.metrics ?? [],
      );
      expect(metrics).toContainEqual(expect.objectContaining({ verdict: "running", comparison: expect.anything() }));
    });

    test.each(["admission", "pause"])("an edit that is held by %s and has no Release yet", (way) => {
      const before = snapshotsOf("trigger").filter((each) => objectsIn([each], "Release").length === 0);
      expect(objectsIn(before, "Deployment")).toContainEqual(
        expect.objectContaining({
          metadata: expect.objectContaining({ labels: expect.objectContaining({ "baton.dev/trigger": way }) }),
          spec: expect.objectContaining({ paused: true }),
        }),
      );
    });

    test.each(Object.keys(STAGES_WITHOUT))("the marks of a dead %s Release", (target) => {
      const snapshots = snapshotsOf(`${target}: deleted by force`);
      expect(objectsIn(snapshots, "Release")).toEqual([]);
      expect(objectsIn(snapshots).flatMap(marksOn)).not.toEqual([]);
    });
  });

  describe("today's schemas read", () => {
    test.each(Object.entries(SPECS))("every %s's spec", (kind, schema) => {
      const objects = objectsIn(all, kind);
      expect(objects).not.toEqual([]);
      for (const { spec } of objects) expect(schema.parse(spec)).toEqual(spec);
    });

    test.each(Object.entries(STATUSES))("every %s's status, and lose nothing", (kind, schema) => {
      for (const { status } of objectsIn(all, kind)) if (status) expect(schema.parse(status)).toEqual(status);
    });

    test("every queued event", () => {
      const events = messages.filter(({ queue }) => queue === "notify").map(({ body }) => JSON.parse(body).event);
      for (const each of events) expect(event.parse(each)).toEqual(each);
    });

    test("the example config", async () => {
      const { clusters } = await loadConfig(join(FIXTURES, commit, "baton.config.example.yaml"));
      expect(clusters).toMatchObject({
        staging: { eks: { name: "staging" }, default: true },
        "prod-eu": { eks: { name: "prod", region: "eu-west-1" }, namespaces: ["shop"] },
        lab: { kubeconfigSecret: "baton/lab" },
      });
    });
  });

  describe.each(runs.map((run) => [run.name, run] as const))("%s", (_, run) => {
    test.each(run.snapshots.map((each) => [each.name, each] as const))("finishes from %s", async (_, snapshot) => {
      const sim = await upgraded(run, snapshot);
      const errors: string[] = [];
      sim.platform.errorListeners.push(({ trigger }, reason) => errors.push(`${trigger}: ${reason}`));
      await runToRest(sim);
      if (run.name.endsWith("a comparison with count 3")) await waiveComparison(sim);
      const statuses = sim.platform.sites.flatMap(({ cluster }) => [
        ...cluster.list("Release"),
        ...cluster.list("Campaign"),
      ]);
      const said = statuses.map(({ metadata, status }) => `${metadata.name}: ${status?.message}`).join("\n");
      expect(outcomeOf(sim), said).toEqual({ ...run.outcome, marks: [] });
      expect(errors).toEqual([]);
      expect([sim.platform.queues.size, sim.counts["outcomes/dead letters"] ?? 0]).toEqual([0, 0]);
    });
  });
});
