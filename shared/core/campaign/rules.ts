import { type CampaignSpec, MAX_CLUSTERS } from "../../contract/campaign-spec.ts";
import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import { badField, type FieldPath } from "../../contract/problems.ts";
import { suggest } from "../../contract/suggest.ts";
import { checkAnalysis } from "../analysis/checks.ts";
import { jsonBytes } from "../kubernetes/values.ts";
import type { Catalog } from "../model/preflight.ts";
import { describeTarget } from "../model/release.ts";
import { checkWindows } from "../model/windows.ts";
import { appliesTo, clustersOf, type Draft, groupsOf, membersIn, rowsOf } from "./members.ts";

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
  const clusters = rowsOf(spec).length;
  if (clusters > MAX_CLUSTERS || clusters * spec.releases.length > MAX_CELLS) {
    const limits = `${MAX_CLUSTERS} clusters and ${MAX_CELLS} Releases`;
    const size = `${clusters} clusters by ${spec.releases.length} releases`;
    throw badField("spec.waves", `${size} is more than one Campaign holds (${limits}); split it`);
  }
  if (jsonBytes(spec) <= MAX_SPEC_BYTES) return;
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
  for (const [index, { clusters }] of waves.entries()) {
    const at = clusters.findIndex((cluster, each) => clusters.indexOf(cluster) < each);
    if (at >= 0)
      throw badField(["spec", "waves", index, "clusters", at], `cluster ${clusters[at]} is listed twice; keep one`);
  }
}

function checkOverrides(spec: CampaignSpec): void {
  const names = spec.releases.map(({ name }) => name);
  const known = clustersOf(spec);
  const waveNames = spec.waves.flatMap(({ name }) => name ?? []);
  for (const [index, override] of (spec.overrides ?? []).entries()) {
    const { release, clusters, waves } = override;
    const path = ["spec", "overrides", index];
    if (!clusters && !waves) throw badField(path, "does not say where it applies; give clusters, waves or both");
    checkKnown(release, names, [...path, "release"], "releases");
    for (const [at, cluster] of (clusters ?? []).entries())
      checkKnown(cluster, known, [...path, "clusters", at], "any wave");
    for (const [at, wave] of (waves ?? []).entries())
      checkKnown(wave, waveNames, [...path, "waves", at], "the names of waves");
    if (!rowsOf(spec).some((row) => appliesTo(spec, override, row)))
      throw badField(path, "applies nowhere, as none of its clusters is in one of its waves; correct either");
  }
}

/** A Campaign releases each target once. */
function checkTargets(draft: Draft, cluster: string): void {
  const owners = new Map<string, { readonly name: string; readonly wave: number }>();
  for (const row of rowsOf(draft.spec).filter((each) => each.cluster === cluster)) {
    const { wave } = row;
    for (const { index, name, namespace, spec } of membersIn(draft, row)) {
      const target = describeTarget({ spec, metadata: { name, namespace, uid: "" } });
      const other = owners.get(target);
      if (other?.wave === wave) {
        const cause = `${target} is listed twice in cluster ${cluster}, as ${other.name} and as ${name}`;
        throw badField(["spec", "releases", index, "spec", "target"], `${cause}; make one release of them`);
      }
      if (other) {
        const cause = `cluster ${cluster} is listed twice for ${target}, in waves ${other.wave + 1} and ${wave + 1}`;
        const at = draft.spec.waves[wave]?.clusters.indexOf(cluster) ?? 0;
        throw badField(["spec", "waves", wave, "clusters", at], `${cause}; give each wave a namespace of its own`);
      }
      owners.set(target, { name, wave });
    }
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
