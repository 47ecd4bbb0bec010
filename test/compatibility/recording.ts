// The format of the fixtures. The recorder runs this file inside a released commit, so it imports only Node and types.
import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { KubeObject } from "../sandbox/objects.ts";
import type { Outcome } from "./outcome.ts";

export interface QueuedMessage {
  readonly queue: string;
  readonly body: string;
  readonly dueAt: number;
}

/** All that outlasts an upgrade: each cluster's objects, and the messages that no handler has acknowledged. */
export interface Snapshot {
  readonly name: string;
  readonly time: number;
  readonly clusters: Readonly<Record<string, readonly KubeObject[]>>;
  readonly messages: readonly QueuedMessage[];
}

/** One run of the released code. Nobody acts after its first snapshot, so every snapshot leads to its outcome. */
export interface Run {
  readonly name: string;
  /** How the clusters hold edits for a trigger, if they have the admission policies for that. */
  readonly trigger?: "admission" | "pause";
  readonly snapshots: readonly Snapshot[];
  readonly outcome: Outcome;
}

export interface Recording {
  /** The names that the released commit's contract lists. */
  readonly releaseStages: readonly string[];
  readonly campaignStages: readonly string[];
  readonly queues: readonly string[];
  readonly runs: readonly Run[];
}

export const RECORDING_FILE = "recording.json.br";

export function readRecording(file: string): Recording {
  return JSON.parse(brotliDecompressSync(readFileSync(file)).toString());
}

export function writeRecording(file: string, recording: Recording): void {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(file, brotliCompressSync(JSON.stringify(recording), { params }));
}
