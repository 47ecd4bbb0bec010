import type { CommandEntry } from "../../../contract/history.ts";
import type { Decision } from "../../model/decision.ts";
import type { Release } from "../../model/release.ts";

/** What a command does to a Release. A late or needless one is ignored; one that is a mistake is refused. */
export interface CommandResult {
  readonly result: CommandEntry["result"];
  readonly detail?: string;
  readonly decision: Decision;
}

function unmoved({ status }: Release): Decision {
  return { status, effects: [], next: "now" };
}

export function applied(change: Release | Decision, detail?: string): CommandResult {
  return { result: "applied", detail, decision: "effects" in change ? change : unmoved(change) };
}

export function ignored(release: Release, detail: string): CommandResult {
  return { result: "ignored", detail, decision: unmoved(release) };
}

export function refused(release: Release, detail: string): CommandResult {
  return { result: "refused", detail, decision: unmoved(release) };
}
