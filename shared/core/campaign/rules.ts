import { type CampaignSpec, MAX_CLUSTERS } from "../../contract/campaign-spec.ts";
import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import { badField, type FieldPath } from "../../contract/problems.ts";
import { suggest } from "../../contract/suggest.ts";
import { checkAnalysis } from "../analysis/checks.ts";
import type { Catalog } from "../model/preflight.ts";
import { describeTarget } from "../model/release.ts";
import { checkWindows } from "../model/windows.ts";
import { clustersOf, type Draft, groupsOf, membersIn } from "./members.ts";

/** Together these keep a Campaign under 512 KiB. */
export const MAX_SPEC_BYTES = 128 * 1024;
const MAX_CELLS = 1000;
const MAX_METRIC_RUNS = 200;

const BAKE_VARIABLES = ["cluster", "campaign", "window"];

/** Refuses a Campaign that could never be carried out. It needs no cluster. */
export function checkCampaign(draft: Draft, catalog: Catalog): void {
  checkSize(draft.spec);
  checkOrder(draft.spec);
  checkWaves(draft.spec);
  checkOverrides(draft.spec);
  checkWindows(draft.spec.windows, ["spec", "windows"]);
  for (const cluster of clustersOf(draft.spec)) checkTargets(draft, cluster);
  checkBakes(draft.spec, catalog);
}

function checkSize(spec: CampaignSpec): void {
  const clusters = clustersOf(spec).length;
  if (clusters > MAX_CLUSTERS || clusters * spec.releases.length > MAX_CELLS) {
    const limits = `${MAX_CLUSTERS} clusters and ${MAX_CELLS} Releases`;
    const size = `${clusters} clusters by ${spec.releases.length} releases`;
    throw badField("spec.waves", `${size} is more than one Campaign holds (${limits}); split it`);
  }
  if (Buffer.byteLength(JSON.stringify(spec)) <= MAX_SPEC_BYTES) return;
  throw badField("spec", `is larger than ${MAX_SPEC_BYTES / 1024} KiB; move common settings to ReleasePolicies`);
}

function checkKnown(name: string, known: readonly string[], path: FieldPath, where: string): void {
  if (!known.includes(name)) throw badField(path, `"${name}" is not in ${where}; ${suggest(name, known)}`);
}

function checkOrder(spec: CampaignSpec): void {
  const names = spec.releases.map(({ name }) => name);
  for (const [index, { name, after = [] }] of spec.releases.entries()) {
    const path = ["spec", "releases", index];
    if (names.indexOf(name) < index) throw badField([...path, "name"], `two releases are named "${name}"; rename one`);
    for (const [at, other] of after.entries()) checkKnown(other, names, [...path, "after", at], "releases");
  }
  const groups = groupsOf(spec);
  const stuck = (name: string): boolean => !groups.has(name);
  const walked: string[] = [];
  let name = names.find(stuck);
  for (; name && !walked.includes(name); name = spec.releases[names.indexOf(name)]?.after?.find(stuck))
    walked.push(name);
  if (!name) return;
  const cycle = [...walked.slice(walked.indexOf(name)), name].join(" after ");
  throw badField(["spec", "releases", names.indexOf(name), "after"], `makes a cycle (${cycle}); remove one link`);
}

function checkWaves({ waves }: CampaignSpec): void {
  const seen = new Set<string>();
  for (const [index, { clusters }] of waves.entries()) {
    for (const [at, cluster] of clusters.entries()) {
      if (seen.has(cluster)) {
        throw badField(["spec", "waves", index, "clusters", at], `cluster ${cluster} is listed twice; keep one`);
      }
      seen.add(cluster);
    }
  }
}

function checkOverrides(spec: CampaignSpec): void {
  const names = spec.releases.map(({ name }) => name);
  const known = clustersOf(spec);
  for (const [index, { release, clusters }] of (spec.overrides ?? []).entries()) {
    const path = ["spec", "overrides", index];
    checkKnown(release, names, [...path, "release"], "releases");
    for (const [at, cluster] of clusters.entries()) checkKnown(cluster, known, [...path, "clusters", at], "any wave");
  }
}

function checkTargets(draft: Draft, cluster: string): void {
  const owners = new Map<string, string>();
  for (const { index, name, namespace, spec } of membersIn(draft, cluster)) {
    const target = describeTarget({ spec, metadata: { name, namespace, uid: "" } });
    const other = owners.get(target);
    if (other) {
      const cause = `${target} is listed twice in cluster ${cluster}, as ${other} and as ${name}`;
      throw badField(["spec", "releases", index, "spec", "target"], `${cause}; make one release of them`);
    }
    owners.set(target, name);
  }
}

function checkBakes({ waves }: CampaignSpec, catalog: Catalog): void {
  for (const [index, { analysis, clusters }] of waves.entries()) {
    if (!analysis) continue;
    const path = ["spec", "waves", index, "analysis"];
    if (clusters.length * analysis.metrics.length > MAX_METRIC_RUNS) {
      throw badField([...path, "metrics"], `times the wave's clusters is more than ${MAX_METRIC_RUNS}; split the wave`);
    }
    const misfit = analysis.metrics.findIndex(({ compare, provider }) => compare || provider === PODS_PROVIDER);
    if (misfit >= 0) {
      const fix = "use a provider of the config, with min or max";
      throw badField([...path, "metrics", misfit], `a bake has no canary to compare or to count the pods of; ${fix}`);
    }
    checkAnalysis(analysis, path, catalog, () => BAKE_VARIABLES);
  }
}
