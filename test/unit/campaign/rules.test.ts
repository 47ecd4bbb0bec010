import { describe, expect, it } from "vitest";
import { type CampaignSpec, campaignSpec } from "../../../shared/contract/campaign-spec.ts";
import { parse } from "../../../shared/contract/parse.ts";
import { advanceCampaign } from "../../../shared/core/campaign/advance.ts";
import { openMetrics, startBake } from "../../../shared/core/campaign/bake.ts";
import { type Campaign, withDefaultCampaignStatus, withHistoryEntry } from "../../../shared/core/campaign/campaign.ts";
import { childLabels, childName, newerReleaseError } from "../../../shared/core/campaign/children.ts";
import { layOut, membersIn } from "../../../shared/core/campaign/members.ts";
import { whyForbidden } from "../../../shared/core/campaign/reach.ts";
import { checkCampaign, MAX_SPEC_BYTES } from "../../../shared/core/campaign/rules.ts";
import { nextBatch, withNote, withTrouble } from "../../../shared/core/campaign/visits.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { withStatus } from "../../../shared/core/model/release.ts";
import { withSeen } from "../../../shared/core/release/commands/orders.ts";
import { appendToOutbox } from "../../../shared/core/release/status/events.ts";
import { campaignDocument, member } from "../../fixtures/fleet.ts";

const catalog = { providers: { prom: { lag: 0, windowInQuery: true } }, hooks: [] };
const metadata = {
  namespace: "shop",
  name: "spring",
  uid: "0f8fad5b-d9cb-469f-a165-70867728950e",
  creationTimestamp: iso(0),
};
const PLAIN = { releases: [member("web"), member("api")], waves: [{ clusters: ["eu"] }, { clusters: ["us"] }] };

function checked(more: object): CampaignSpec {
  const spec = parse(campaignSpec, { ...PLAIN, ...more }, ["spec"]);
  checkCampaign({ metadata, spec }, catalog);
  return spec;
}

const after = (name: string, ...others: string[]) => ({ ...member(name), after: others });
const baking = (metric: object) => ({
  waves: [{ clusters: ["eu"], analysis: { metrics: [{ name: "errors", max: 1, ...metric }] } }],
});
const many = (count: number, prefix: string) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

it.each([
  [
    { releases: [after("a", "b"), after("b", "c"), after("c", "b")] },
    "releases[1].after: makes a cycle (b after c after b)",
  ],
  [{ releases: [after("a", "a")] }, "makes a cycle (a after a)"],
  [{ releases: [member("web"), after("api", "wbe")] }, 'after[0]: "wbe" is not in releases; did you mean "web"?'],
  [{ releases: [member("web"), member("web")] }, 'two releases are named "web"'],
  [
    { releases: [member("web"), { ...member("web"), name: "again" }] },
    "Deployment shop/web is listed twice in cluster eu",
  ],
  [
    { overrides: [{ clusters: ["us"], release: "api", spec: { target: { name: "web" } } }] },
    "listed twice in cluster us",
  ],
  [{ overrides: [{ clusters: ["asia"], release: "api", skip: true }] }, '"asia" is not in any wave'],
  [
    { waves: [{ clusters: ["eu"] }, { clusters: ["eu"] }] },
    "waves[1].clusters[0]: cluster eu is listed twice for Deployment shop/web",
  ],
  [{ waves: [{ clusters: ["eu", "eu"] }] }, "waves[0].clusters[1]: cluster eu is listed twice"],
  [{ overrides: [{ release: "api", skip: true }] }, "does not say where it applies"],
  [{ overrides: [{ waves: ["prod"], release: "api", skip: true }] }, '"prod" is not in the names of waves'],
  [
    {
      waves: [{ name: "first", clusters: ["eu"] }, { clusters: ["us"] }],
      overrides: [{ waves: ["first"], clusters: ["us"], release: "api", skip: true }],
    },
    "applies nowhere",
  ],
  [
    { waves: [{ clusters: many(51, "c") }], releases: many(20, "s").map((name) => member(name)) },
    "more than one Campaign holds",
  ],
  [{ releases: [member("web", { paused: true })] }, "spec.paused: unknown field"],
  [{ windows: { allow: [{ from: "09:00", to: "09:00" }] } }, "this window never opens"],
  [baking({ provider: "pods", query: "restarts" }), "a bake has no canary"],
  [baking({ provider: "prom", query: "up{hash='{{canary.hash}}'}" }), "there is no variable {{canary.hash}} here"],
])("refuses %#, naming the cause", (more, cause) => {
  expect(() => checked(more)).toThrow(cause);
});

it("applies a cluster's overrides in order", () => {
  const overrides = [
    { clusters: ["eu", "us"], release: "web", spec: { drain: 5 } },
    { clusters: ["us"], release: "web", namespace: "store", spec: { drain: 9 } },
    { clusters: ["us"], release: "api", skip: true },
  ];
  const draft = { metadata, spec: checked({ overrides }) };
  const told = (cluster: string) =>
    membersIn(draft, { cluster, wave: cluster === "eu" ? 0 : 1 }).map(
      ({ name, namespace, spec }) => `${namespace}/${name} ${spec.drain}`,
    );
  expect([told("eu"), told("us")]).toEqual([["shop/web 5", "shop/api 0"], ["store/web 9"]]);
});

it.each([
  ["home", "ops", [], false, true],
  ["home", "shop", [], true, false],
  ["prod", "ops", [], true, false],
  ["prod", "shop", ["home/other"], true, false],
  ["prod", "shop", ["home/ops"], false, true],
  ["prod", "shop", ["home"], false, true],
  ["prod", "shop", undefined, false, false],
  ["prod", "shop", undefined, true, true],
])(
  "from home/ops to %s/%s, with campaignsFrom %j and requested %s, may go: %s",
  (cluster, namespace, campaignsFrom, requested, may) => {
    const home = { cluster: "home", namespace: "ops" };
    expect(whyForbidden({ home, requested, campaignsFrom }, { cluster, namespace }) === undefined).toBe(may);
  },
);

describe("50 clusters by 20 services", () => {
  const long = "x".repeat(5000);
  const metrics = many(4, "m".repeat(60)).map((name) => ({ name, provider: "prom", query: "up", max: 1 }));
  const patch = { metadata: { annotations: { filler: "x".repeat(MAX_SPEC_BYTES / 20 - 650) } } };
  const spec = checked({
    releases: many(20, "s".repeat(60)).map((name) => member(name, { change: { patch } })),
    waves: [{ clusters: many(50, "c".repeat(60)), bake: "1h", analysis: { metrics } }],
  });
  const laidOut = () =>
    withStatus(withDefaultCampaignStatus({ ...campaignDocument(spec), metadata, spec }), {
      clusters: layOut({ metadata, spec }),
    });

  it("stay under 512 KiB with every part of the status full at once", () => {
    let campaign: Campaign = startBake(withStatus(laidOut(), { stage: "bake", step: 0 }), catalog, 0);
    for (let now = 60_000; now <= 240_000; now += 60_000) {
      const observations = campaign.status.clusters.map((site) => {
        const taken = { window: { from: 0, to: now }, sample: { kind: "error", why: long } } as const;
        return {
          cluster: site.cluster,
          wave: site.wave,
          checked: 20,
          measured: openMetrics(campaign, site).map(({ index }) => ({ metric: index, ...taken })),
        };
      });
      campaign = advanceCampaign(campaign, { observations, lookedAt: now, catalog }, now).campaign;
    }
    const clusters = campaign.status.clusters.map((site) => {
      const cell = (each) =>
        ({ state: "left", why: "rollbackFailed", release: childName(campaign, site, each) }) as const;
      return { ...withNote(withTrouble(site, long, 0), long), cells: membersIn(campaign, site).map(cell) };
    });
    const event = {
      version: 1,
      id: metadata.uid,
      type: "paused",
      time: iso(0),
      requestId: "r".repeat(256),
      message: long,
    } as const;
    campaign = withStatus(campaign, { clusters, message: long, outbox: appendToOutbox([], Array(100).fill(event)) });
    for (const id of many(600, "id")) {
      const command = { action: "PAUSE", id, issuedAt: iso(0), namespace: "shop" } as const;
      const entry = { type: "command", at: iso(0), ...command, reason: long.slice(0, 500), result: "applied" } as const;
      campaign = withSeen(withHistoryEntry(campaign, entry), command, entry);
    }
    expect(clusters[49]?.metrics?.[3]?.errors).toBe(4);
    expect(JSON.stringify(spec).length).toBeGreaterThan(0.9 * MAX_SPEC_BYTES);
    expect(Buffer.byteLength(JSON.stringify(campaign))).toBeLessThan(512 * 1024);
  });

  it("are visited ten clusters to a hop, each once in a round, with those in trouble last and apart", () => {
    let campaign = laidOut();
    campaign = withStatus(campaign, {
      clusters: campaign.status.clusters.map((site, index) => (index < 3 ? withTrouble(site, "down", 0) : site)),
    });
    const hops: string[][] = [];
    do {
      const { rows, round } = nextBatch(campaign);
      hops.push(rows.map(({ cluster }) => cluster));
      campaign = withStatus(campaign, { round });
    } while (campaign.status.round);
    expect(hops.map(({ length }) => length)).toEqual([10, 10, 10, 10, 7, 3]);
    expect(new Set(hops.flat()).size).toBe(50);
  });
});

it("ranks another Campaign's Release by when that Campaign began", () => {
  const at = (hour: number) => ({
    name: `at-${hour}`,
    uid: `uid-${hour}`,
    creationTimestamp: `2026-12-25T${hour}:00:00Z`,
  });
  const [older, newer] = [10, 11].map((hour) => ({ metadata: at(hour) }) as never);
  const childOf = (campaign: never) => ({ metadata: { ...at(12), labels: childLabels(campaign) } }) as never;
  expect(newerReleaseError(newer, [childOf(older)])).toBeUndefined();
  expect(newerReleaseError(older, [childOf(newer)])?.message).toMatch(/has had Release at-12/);
});
