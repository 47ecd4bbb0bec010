import { expect, test } from "vitest";
import { obsoleteCampaigns } from "../../../shared/core/campaign/pruning.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { withOrigin } from "../../../shared/core/model/origin.ts";
import { delaySeconds, passBaton } from "../../../shared/core/release/status/baton.ts";
import { takeoverOf } from "../../../shared/core/release/status/takeover.ts";

const NOW = Date.parse("2027-01-01T00:00:00Z");
const HOUR = 3_600_000;

test.each([
  ["another engine's, once it is late", {}, {}, { at: 35_000, news: false }],
  ["a watch's, after the watch", { watch: { on: "pods", until: iso(NOW + 40_000) } }, {}, { at: 45_000, news: false }],
  ["a measurement's, after the provider's time-out", { holder: "run-analysis" }, {}, { at: 45_000, news: false }],
  ["a new object's", { seq: 0 }, {}, { at: 1000, news: false }],
  ["a command line's, at once", { unsent: true }, {}, { at: 0, news: true }],
  ["an edited object's", {}, { generation: 2 }, { at: 250, news: true }],
  ["a deleted object's", {}, { deletionTimestamp: iso(NOW) }, { at: 250, news: true }],
  ["no finished object's", { holder: undefined }, {}, undefined],
])("a watching engine takes the baton that is %s", (_, more, metadata, wanted) => {
  const baton = { seq: 7, holder: "evaluate-pause", dueAt: iso(NOW + 30_000), ...more };
  const takeover = takeoverOf(
    { metadata: { generation: 1, ...metadata }, status: { baton, observedGeneration: 1 } },
    NOW,
  );
  expect(takeover && { ...takeover, at: takeover.at - NOW }).toEqual(wanted);
});

test("rare polls overrun neither the end of a pause nor half of maxGap", () => {
  const delay = (by: number, longestPoll: number) => {
    const pace = { next: { by, every: 240_000 }, moved: false, since: NOW, longestPoll };
    return delaySeconds(passBaton({ seq: 1 }, "evaluate-pause", pace, NOW), NOW);
  };
  expect([delay(NOW + HOUR, 300_000), delay(NOW + 7000, 300_000), delay(NOW + HOUR, 60_000)]).toEqual([240, 7, 60]);
});

test("old Campaigns are pruned, but none that was applied, and none whose START could still come again", () => {
  const campaign = (name: string, age: number, requested = true) => {
    const metadata = { name, uid: name, creationTimestamp: iso(NOW - age) };
    const origin = { id: `request-${name}`, action: "START", issuedAt: iso(NOW - age) };
    const status = { stage: "done", phase: "Succeeded", stageSince: iso(NOW - age) };
    return { metadata: requested ? withOrigin(metadata, origin) : metadata, status };
  };
  const fresh = Array.from({ length: 25 }, (_, index) => campaign(`fresh-${index}`, index));
  const old = [campaign("applied", 99 * HOUR, false), campaign("old", 3 * HOUR), campaign("older", 4 * HOUR)];
  const pruned = (all) => obsoleteCampaigns(all, NOW).map(({ metadata }) => metadata.name);
  expect(pruned([...old, ...fresh])).toEqual(["old", "older"]);
  expect(pruned([...old, ...fresh.slice(0, 18)])).toEqual(["older"]);
});
