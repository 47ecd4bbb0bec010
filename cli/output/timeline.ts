import { formatDuration } from "../../shared/contract/duration.ts";
import type { HistoryEntry } from "../../shared/contract/history.ts";
import { clip } from "../../shared/contract/problems.ts";
import { differences } from "../../shared/core/kubernetes/differences.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import type { Release } from "../../shared/core/model/release.ts";
import { metricLine } from "./metrics.ts";
import { paintPhase } from "./release.ts";
import { table } from "./table.ts";
import type { Paint } from "./terminal.ts";

const MAX_CHANGES = 5;

export function timeline({ metadata, status }: Release, paint: Paint): string[] {
  const { templates, replaced, message } = status;
  const changes = templates ? differences(templates.stable, templates.next).slice(0, MAX_CHANGES) : [];
  const value = (each: unknown): string => clip(JSON.stringify(each) ?? "(none)", 80);
  const rows = status.history.map((entry) => [paint(`  ${entry.at.slice(0, 19)}Z`, "dim"), paint(describe(entry))]);
  return [
    `${paint(metadata.name, "bold")}  ${paintPhase(status, paint)}`,
    ...changes.map(({ path, from, to }) => paint(`  ${path}: ${value(from)} → ${value(to)}`)),
    ...table(rows, 2),
    ...(replaced ? [paint(`  ${message}`)] : []),
  ];
}

export function describe(entry: HistoryEntry): string {
  switch (entry.type) {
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
