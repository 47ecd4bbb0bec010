import { tryParseJson } from "./json.ts";
import { BadInput } from "./problems.ts";

/** Identity only: all state is on the Release. */
export interface StepMessage {
  readonly cluster: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly seq: number;
}

/** Checked by hand, which keeps the schema library out of the step functions' bundles. */
export function parseStepMessage(body: string): StepMessage {
  const { cluster, namespace, name, uid, seq } = Object(tryParseJson(body));
  const named = [cluster, namespace, name, uid].every((value) => typeof value === "string" && value !== "");
  if (named && Number.isInteger(seq)) return { cluster, namespace, name, uid, seq };
  throw new BadInput("not a step message {cluster, namespace, name, uid, seq}; requests go to the requests queue");
}
