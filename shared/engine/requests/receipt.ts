import { BadInput } from "../../contract/problems.ts";

/** What came of a request that was not refused. */
export interface Receipt {
  readonly result: "applied" | "ignored";
  readonly detail?: string;
  /** The object that it reached. */
  readonly name: string;
}

/** The request may have overtaken the one that makes its object, so it is worth trying again. */
export class NotThereYet extends Error {
  override readonly name = "NotThereYet";
}

/** An API server that has just started refuses everyone for a moment, so this is believed only if it lasts. */
export class MissingRight extends BadInput {}
