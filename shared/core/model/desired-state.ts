import type { Split } from "./router.ts";

export type Pin = "stable" | "canary" | "open";

/** Where pods and traffic should be. "keep" changes nothing but the mark. */
export interface DesiredState {
  readonly split: Split | "restored" | "keep";
  readonly pin: Pin | "keep";
  readonly preview: Pin | "keep";
  readonly replicas: number | "keep";
  /** Whether the canary Service is made if it is missing, and kept in step with its original. */
  readonly canaryService: "follow" | "keep";
}

export const UNCHANGED: DesiredState = {
  split: "keep",
  pin: "keep",
  preview: "keep",
  replicas: "keep",
  canaryService: "keep",
};
