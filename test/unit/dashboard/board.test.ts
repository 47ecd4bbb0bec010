import { expect, test } from "vitest";
import { board } from "../../../cli/dashboard/board.ts";
import { HOUR, MINUTE } from "../../../shared/contract/duration.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { withDefaultStatus } from "../../../shared/core/model/origin.ts";
import { canary, releaseDocument } from "../../fixtures/workloads.ts";

const NOW = Date.parse("2026-12-25T10:00:00Z");

function release(name: string, age: number, phase?: string, commanded?: boolean) {
  const at = iso(NOW - age);
  const metadata = { namespace: "shop", name, uid: name, creationTimestamp: at };
  const fresh = withDefaultStatus({
    ...releaseDocument(name, canary([], { target: { name: name.split("-")[0] } })),
    metadata,
  });
  const ended = phase && { phase, stage: "done", ending: { phase, reason: "", at, commanded } };
  return { ...fresh, status: { ...fresh.status, ...ended } };
}

function boardOf(releases: unknown[], query = {}) {
  return board([{ name: "prod", releases, campaigns: [] }], query, (text) => text, NOW);
}

test("a failure is trouble while it is fresh, nobody asked for it and nothing has followed it", () => {
  const { summaries } = boardOf([
    release("fresh-1", MINUTE, "Aborted"),
    release("asked-1", 2 * MINUTE, "Aborted", true),
    release("fixed-1", 4 * MINUTE, "Aborted"),
    release("fixed-2", 3 * MINUTE, "Succeeded"),
    release("old-1", 2 * HOUR, "Aborted"),
  ]);
  expect(summaries.filter(({ group }) => group === "trouble").map(({ address }) => address.name)).toEqual(["fresh-1"]);
});

test("a search reaches Releases that are too old for the list", () => {
  const history = Array.from({ length: 80 }, (_, index) => release(`app${index}-1`, index * HOUR, "Succeeded"));
  expect(boardOf(history).summaries).toHaveLength(50);
  expect(boardOf(history, { search: "APP79 prod" }).summaries).toMatchObject([{ targets: ["deploy/app79"] }]);
});

test("a Release that no engine carries says for how long, and what to run", () => {
  const chosen = { kind: "Release", cluster: "prod", namespace: "shop", name: "web-1" };
  expect(boardOf([release("web-1", 12 * MINUTE)], chosen).detail).toMatchObject({
    group: "trouble",
    concerns: [{ label: "no engine for 12m" }],
    noEngine: expect.stringContaining("baton serve"),
  });
});
