import { formatDuration } from "../../shared/contract/duration.ts";
import { clip } from "../../shared/contract/problems.ts";
import { type Campaign, describeWave } from "../../shared/core/campaign/campaign.ts";
import { differences } from "../../shared/core/kubernetes/differences.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { argumentName, isCampaign, type Resource } from "../resource.ts";
import { metricLine } from "./metrics.ts";
import { paintPhase } from "./release.ts";
import { table } from "./table.ts";
import type { Paint } from "./terminal.ts";

const MAX_CHANGES = 5;

export function timeline(object: Resource, paint: Paint): string[] {
  const { status } = object;
  const { templates, replaced } = isCampaign(object) ? {} : object.status;
  const changes = templates ? differences(templates.stable, templates.next).slice(0, MAX_CHANGES) : [];
  const value = (each: unknown): string => clip(JSON.stringify(each) ?? "(none)", 80);
  const rows = status.history.map((entry) => [
    paint(`  ${entry.at.slice(0, 19)}Z`, "dim"),
    paint(describeEntry(object, entry)),
  ]);
  return [
    `${paint(argumentName(object), "bold")}  ${paintPhase(status, paint)}`,
    ...changes.map(({ path, from, to }) => paint(`  ${path}: ${value(from)} → ${value(to)}`)),
    ...table(rows, 2),
    ...(replaced ? [paint(`  ${status.message}`)] : []),
  ];
}

export function describeEntry(object: Resource, entry: Resource["status"]["history"][number]): string {
  switch (entry.type) {
    case "wave":
      return `Wave ${describeWave((object as Campaign).spec, entry.wave)} ${entry.state}`;
    case "attempt":
      return `Attempt ${entry.attempt} claimed the target`;
    case "step": {
      const took = entry.finishedAt ? ` after ${formatDuration(instant(entry.finishedAt) - instant(entry.at))}` : "";
      return `Step ${entry.step + 1}, ${entry.description}: ${entry.state}${took}, at ${entry.weight.actual}%`;
    }
    case "analysis": {
      const metrics = entry.metrics.map((metric) => metricLine(metric, (text) => text));
      return `${entry.step === undefined ? "Background analysis" : "Analysis"}: ${metrics.join("; ")}`;
    }
    case "command": {
      const { action, actor, sender, reason, result, detail } = entry;
      const effect = result === "applied" ? detail : `${result}: ${detail}`;
      return [
        action,
        actor && `by ${actor}`,
        sender && `via ${sender}`,
        reason && `"${reason}"`,
        effect && `(${effect})`,
      ]
        .filter(Boolean)
        .join(" ");
    }
    case "outcome":
      return `${entry.phase}: ${entry.message}`;
  }
}
