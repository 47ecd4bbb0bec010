import fc from "fast-check";
import { expect, test } from "vitest";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { FINAL_PHASES, type StoredRelease } from "../../../shared/core/model/release.ts";
import { prunable } from "../../../shared/core/release/pruning.ts";

/** Oldest first, and named by their place. */
function history(phases: readonly string[]): StoredRelease[] {
  return phases.map((phase, index) => {
    const status = { phase, stage: phase === "Paused" ? "pause" : "done" };
    return { metadata: { name: `r${index}`, creationTimestamp: iso(index * 1000) }, status } as StoredRelease;
  });
}

const names = (releases: StoredRelease[]) => releases.map(({ metadata }) => metadata.name);

test("the last ten finished Releases are kept", () => {
  expect(names(prunable(history([...Array(12).fill("Succeeded"), "Paused"]).reverse()))).toEqual(["r0", "r1"]);
});

test("refused Releases do not push out the one that a rollback needs", () => {
  expect(names(prunable(history(["Succeeded", "Failed", "Failed"]), 1))).toEqual(["r1"]);
});

test("neither the latest nor a running Release is ever pruned", () => {
  const phases = fc.array(fc.constantFrom("Paused", ...FINAL_PHASES), { maxLength: 15 });
  const property = fc.property(phases, fc.nat(4), (all, limit) => {
    const pruned = prunable(history(all).reverse(), limit);
    expect(names(pruned)).not.toContain(`r${all.findLastIndex((phase) => phase !== "Failed")}`);
    expect(pruned.map(({ status }) => status?.phase)).not.toContain("Paused");
    expect(all.filter((phase) => phase !== "Paused").length - pruned.length).toBeLessThanOrEqual(limit + 1);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
