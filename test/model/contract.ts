import { beforeAll, describe } from "vitest";
import { installCrd, minimalCrd } from "../sandbox/crds.ts";
import { declareDaemonSets } from "./contract/daemon-sets.ts";
import { declareDeletion } from "./contract/deletion.ts";
import { declareDisruptions } from "./contract/disruptions.ts";
import { declareJobs } from "./contract/jobs.ts";
import { declareNetworking } from "./contract/networking.ts";
import { declareObjects } from "./contract/objects.ts";
import { declarePatches } from "./contract/patches.ts";
import { type Subject, scenarios, WIDGET } from "./contract/scenario.ts";
import { declareStatefulSets } from "./contract/stateful-sets.ts";
import { declareWatches } from "./contract/watches.ts";
import { declareWorkloads } from "./contract/workloads.ts";

/** Declares the behaviour that the model and a real control plane must share. Where they differ, the model is wrong. */
export function declareContract(subject: () => Subject): void {
  const scenario = scenarios(subject);
  beforeAll(() => installCrd(subject().transport, minimalCrd(WIDGET)));
  // Deletion comes first because a real namespace takes seconds to go.
  describe.concurrent("deletion", () => declareDeletion(scenario));
  describe.concurrent("objects", () => declareObjects(scenario));
  describe.concurrent("patches", () => declarePatches(scenario));
  describe.concurrent("watches", () => declareWatches(scenario));
  describe.concurrent("workloads", () => declareWorkloads(scenario));
  describe.concurrent("StatefulSets", () => declareStatefulSets(scenario));
  describe.concurrent("DaemonSets", () => declareDaemonSets(scenario));
  describe.concurrent("disruptions", () => declareDisruptions(scenario));
  describe.concurrent("jobs", () => declareJobs(scenario));
  describe.concurrent("networking", () => declareNetworking(scenario));
}
