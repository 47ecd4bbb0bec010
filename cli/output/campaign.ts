import type { Wave } from "../../shared/contract/campaign-spec.ts";
import type { Cell, CellState, ClusterStatus } from "../../shared/contract/campaign-status.ts";
import { formatDuration, millis } from "../../shared/contract/duration.ts";
import { type Campaign, waveCount } from "../../shared/core/campaign/campaign.ts";
import { type Draft, describeRow } from "../../shared/core/campaign/members.ts";
import { WHY_LEFT } from "../../shared/core/campaign/messages.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";
import type { CampaignPlan } from "../../shared/engine/campaign/plan.ts";
import { metricLine } from "./metrics.ts";
import { fieldValue, trialResult, warningLines } from "./plan.ts";
import { headingOf, noEngineLines, shownPhase } from "./release.ts";
import { table } from "./table.ts";
import type { Paint, Style } from "./terminal.ts";

const MOST_PLACES_NAMED = 3;

const CELLS: Readonly<Record<CellState, readonly [text: string, style: Style]>> = {
  waiting: ["·", "dim"],
  skipped: ["skipped", "dim"],
  starting: ["starting", "cyan"],
  running: ["running", "cyan"],
  passed: ["passed", "cyan"],
  promoting: ["promoting", "cyan"],
  succeeded: ["done", "green"],
  unchanged: ["unchanged", "green"],
  failed: ["failed", "red"],
  aborted: ["aborted", "red"],
  undoing: ["going back", "yellow"],
  undone: ["rolled back", "yellow"],
  left: ["left alone", "red"],
};

export function campaignLine(campaign: Campaign): string {
  const { metadata, status } = campaign;
  const note = status.clusters.find(({ note }) => note && !status.ending);
  const aside = note ? ` In ${note.cluster}, ${note.note}` : "";
  return `campaign/${metadata.name} ${shownPhase(status)} wave ${waveCount(campaign)}: ${status.message}${aside}`;
}

export function campaignView(campaign: Campaign, paint: Paint, now: Instant = Date.now()): string[] {
  const { metadata, spec, status } = campaign;
  const { name, phase } = headingOf(campaign, now, paint);
  const cell = ({ state, weight }: Cell): string =>
    paint(state === "running" && weight !== undefined ? `${weight}%` : CELLS[state][0], CELLS[state][1]);
  const rows = status.clusters.map((clusterStatus) => ({ ...clusterStatus, texts: clusterStatus.cells.map(cell) }));
  const remarks = status.clusters.flatMap((clusterStatus) => remarksOn(campaign, clusterStatus, paint));
  return [
    ...table([
      ["Campaign", name],
      ["Phase", phase],
    ]),
    "",
    ...grid({ metadata, spec }, rows, paint),
    ...(remarks.length > 0 ? ["", ...table(remarks)] : []),
    "",
    ...status.message.split("\n").map((line) => paint(line)),
    ...noEngineLines(campaign, now, paint),
  ];
}

function remarksOn(
  { spec }: Campaign,
  { cluster, wave, trouble, note, metrics = [], cells }: ClusterStatus,
  paint: Paint,
): string[][] {
  const remarks = [
    ...(trouble ? [paint(`since ${trouble.since}: ${trouble.why}`, "red")] : []),
    ...(note ? [paint(note, "yellow")] : []),
    ...metrics.map((metric) => metricLine(metric, paint)),
    ...cells.flatMap(({ why }, index) => (why ? paint(`${spec.releases[index]?.name}: ${WHY_LEFT[why]}`, "red") : [])),
  ];
  return remarks.map((remark) => [paint(`  ${describeRow(spec, { cluster, wave })}`), remark]);
}

type Row = Pick<ClusterStatus, "wave" | "cluster"> & { readonly texts: readonly string[] };

function grid({ spec }: Draft, rows: readonly Row[], paint: Paint): string[] {
  const heading = ["WAVE", "CLUSTER", ...spec.releases.map(({ name }) => name), ""].map((text) => paint(text, "dim"));
  const body = rows.map(({ wave, cluster, texts }, index) => {
    const first = rows[index - 1]?.wave !== wave ? spec.waves[wave] : undefined;
    const label = first ? [wave + 1, first.name].filter(Boolean).join(" ") : "";
    return [
      paint(label),
      paint(describeRow(spec, { cluster, wave })),
      ...texts,
      first ? paint(termsOf(first), "dim") : "",
    ];
  });
  return table([heading, ...body], 2);
}

function termsOf({ approval, maxConcurrent, bake, analysis }: Wave): string {
  const terms = [
    approval && "approval",
    maxConcurrent && `${maxConcurrent} at a time`,
    bake && `bake ${formatDuration(millis(bake))}`,
    analysis && "analysis",
  ];
  return terms.filter(Boolean).join(", ");
}

export function campaignPlanView(draft: Draft, plan: CampaignPlan, paint: Paint): string[] {
  const { metadata, spec } = draft;
  const rows = plan.clusters.map(({ releases, trouble, ...clusterStatus }) => {
    const texts = spec.releases.map(({ name }) => {
      if (!Object.hasOwn(releases, name)) return trouble ? paint("?", "red") : paint("skipped", "dim");
      const { changes = [], steps = [] } = releases[name] ?? {};
      return changes.length === 0 ? "unchanged" : `${steps.length} ${steps.length === 1 ? "step" : "steps"}`;
    });
    return { ...clusterStatus, texts };
  });
  const planned = plan.clusters.flatMap(({ releases }) => Object.entries(releases));
  const warnings = [
    ...plan.warnings,
    ...plan.clusters.flatMap(({ cluster, trouble }) => (trouble ? `${cluster} was not checked: ${trouble}` : [])),
    ...planned.flatMap(([name, { warnings }]) => warnings.map((warning) => `${name}: ${warning}`)),
  ];
  const trials = plan.clusters.flatMap(({ trials = [], ...row }) =>
    trials.map((trial) => [paint(`  ${describeRow(spec, row)}`), paint(trial.metric), trialResult(trial, paint)]),
  );
  const failure = spec.onFailure === "rollback" ? "rolls back every wave" : "halts it, and finished waves stay";
  return [
    paint(`Campaign ${metadata.namespace}/${metadata.name}`, "bold"),
    "",
    ...grid(draft, rows, paint),
    "",
    ...changeLines(draft, plan).map((line) => paint(line)),
    "",
    ...(trials.length > 0 ? [paint("Each query, run once:"), ...table(trials), ""] : []),
    `A failure ${failure}.`,
    ...warningLines([...new Set(warnings)], paint),
  ];
}

/** Each distinct change once, with where it goes. */
function changeLines({ spec }: Draft, { clusters }: CampaignPlan): string[] {
  const places = new Map<string, string[]>();
  for (const row of clusters) {
    for (const [name, { changes }] of Object.entries(row.releases)) {
      for (const { path, from, to } of changes) {
        const line = `  ${name}  ${path}: ${fieldValue(from)} → ${fieldValue(to)}`;
        places.set(line, [...(places.get(line) ?? []), describeRow(spec, row)]);
      }
    }
  }
  const where = (rows: string[]): string =>
    rows.length === clusters.length && rows.length > MOST_PLACES_NAMED ? "everywhere" : `in ${rows.join(", ")}`;
  return [...places].map(([line, rows]) => `${line}  (${where(rows)})`);
}
