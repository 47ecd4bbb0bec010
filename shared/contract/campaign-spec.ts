import * as z from "zod";
import { analysis } from "./analysis.ts";
import { choice, dnsLabel, duration, fields, flag, integer, text } from "./fields.ts";
import { releaseSpec } from "./release-spec.ts";
import { windows } from "./windows.ts";

const MAX_RELEASES = 50;
const MAX_WAVES = 50;
export const MAX_CLUSTERS = 100;

const { paused: _, holdBeforePromotion: __, target, ...settings } = releaseSpec.shape;

const clusters = z.array(text(253)).min(1, "is empty; name at least one cluster").max(MAX_CLUSTERS);

const member = fields({
  name: dnsLabel,
  namespace: dnsLabel.optional().describe("Default: the Campaign's."),
  after: z.array(dnsLabel).max(MAX_RELEASES).optional().describe("Starts once these have succeeded in its cluster."),
  spec: fields({ target, ...settings }).describe("A Release's spec. The Campaign itself pauses and promotes it."),
});

const wave = fields({
  name: dnsLabel.optional(),
  clusters,
  namespace: dnsLabel.optional().describe("Where all of its releases go. With it, a cluster can be in several waves."),
  maxConcurrent: integer(1, MAX_CLUSTERS).optional().describe("Clusters in flight at once. Default: all."),
  approval: flag.optional().describe("Waits for a PROMOTE before it starts."),
  bake: duration().optional().describe("How long it runs on the new versions before it counts as passed."),
  analysis: analysis.optional().describe("Measured for each of its clusters during the bake."),
});

const override = fields({
  clusters: clusters.optional().describe("Default: all of those of waves."),
  waves: z.array(dnsLabel).min(1).max(MAX_WAVES).optional().describe("The names of waves. Default: all."),
  release: dnsLabel.describe("The name of one of releases."),
  skip: flag.optional().describe("Leaves it out there."),
  namespace: dnsLabel.optional(),
  spec: fields({ target: target.optional(), ...settings })
    .optional()
    .describe("Each field replaces the release's own."),
});

export const campaignSpec = fields({
  releases: z.array(member).min(1, "is empty; list at least one release").max(MAX_RELEASES),
  waves: z.array(wave).min(1, "is empty; list at least one wave").max(MAX_WAVES),
  overrides: z.array(override).max(200).optional().describe("What differs in some clusters or waves. Later ones win."),
  onFailure: choice(["halt", "rollback"]).optional().describe("Whether finished waves go back too. Default: halt."),
  windows: windows.optional().describe("Outside them nothing starts and exposure does not grow."),
  paused: flag.optional().describe("Holds the Campaign and its Releases. The only field that may change."),
});

export type CampaignSpec = z.infer<typeof campaignSpec>;
export type Wave = z.infer<typeof wave>;
