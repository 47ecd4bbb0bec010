import type { CommandEntry } from "../../../contract/history.ts";
import type { Effect } from "../../model/decision.ts";

/** What a command does to a Release or Campaign. A late or needless one is ignored; one that is a mistake is refused. */
export interface CommandResult<T> extends Pick<CommandEntry, "result" | "detail"> {
  readonly object: T;
  /** Writes that must be made before the object's status is. */
  readonly effects?: readonly Effect[];
}

export function applied<T>(object: T, detail?: string): CommandResult<T> {
  return { result: "applied", detail, object };
}

export function ignored<T>(object: T, detail: string): CommandResult<T> {
  return { result: "ignored", detail, object };
}

export function refused<T>(object: T, detail: string): CommandResult<T> {
  return { result: "refused", detail, object };
}
