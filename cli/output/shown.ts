// What the terminal and the dashboard both show. The page is checked without Node's types, so these stand apart.
import type { Phase } from "../../shared/contract/release-status.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";

/** A phase is final once stored, so what became of a succeeded version is shown in its place. */
export type ShownPhase = Phase | "Replaced" | "RolledBack";

/** Something is wrong, or it waits for a person, or it waits for a time. */
export interface Concern {
  readonly level: "trouble" | "person" | "timer";
  readonly label: string;
}

export interface StepProgress {
  readonly description: string;
  readonly state: "ahead" | "current" | "done" | "stopped";
  readonly began?: Instant;
  /** When the step ended or, for a pause that is running, when it will. */
  readonly ends?: Instant;
}
