import type { MetricRecord } from "../../../shared/contract/analysis-status.ts";
import type { CellState } from "../../../shared/contract/campaign-status.ts";
import type { Outcome, Summary } from "../api.ts";
import { capital } from "./format.ts";

type Word = Summary["phase"] | CellState | MetricRecord["verdict"] | Outcome["result"];

const TONES: Readonly<Record<Word, "quiet" | "busy" | "waiting" | "good" | "bad">> = {
  Pending: "quiet",
  Progressing: "busy",
  Paused: "waiting",
  Promoting: "busy",
  Aborting: "bad",
  Succeeded: "good",
  Replaced: "quiet",
  RolledBack: "waiting",
  Unreadable: "bad",
  Aborted: "bad",
  Superseded: "quiet",
  Failed: "bad",
  waiting: "quiet",
  skipped: "quiet",
  starting: "busy",
  promoting: "busy",
  succeeded: "good",
  unchanged: "quiet",
  aborted: "bad",
  undoing: "waiting",
  undone: "waiting",
  left: "waiting",
  running: "busy",
  passed: "good",
  failed: "bad",
  inconclusive: "waiting",
  waived: "waiting",
  applied: "good",
  ignored: "waiting",
  refused: "bad",
  sent: "waiting",
};

const PLAINER: Partial<Record<Word, string>> = {
  RolledBack: "rolled back",
  undoing: "going back",
  undone: "rolled back",
  left: "left alone",
};

export function wordFor(state: Word): string {
  return capital(PLAINER[state] ?? state);
}

export function State({ is }: { is: Word }) {
  return <span class={`state ${TONES[is]}`}>{wordFor(is)}</span>;
}

/** Trouble takes the calm colour from a phase, and only a pause that waits for a person keeps the urgent one. */
export function Phase({ of: { phase, concerns } }: { of: Summary }) {
  const level = concerns[0]?.level;
  const muted = TONES[phase] !== "bad" && (level === "trouble" || (phase === "Paused" && level !== "person"));
  return <span class={`state ${muted ? "quiet" : TONES[phase]}`}>{wordFor(phase)}</span>;
}

export function Concerns({ concerns }: { concerns: Summary["concerns"] }) {
  return concerns.map(({ level, label }) => (
    <span key={level + label} class={`chip ${level}`}>
      {capital(label)}
    </span>
  ));
}
