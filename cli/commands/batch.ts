// How `plan`, `run` and `start` go through the Releases and Campaigns of their files.

import { Writable } from "node:stream";
import { BadInput } from "../../shared/contract/problems.ts";
import type { CampaignStart, StartRequest } from "../../shared/contract/requests.ts";
import { same } from "../../shared/core/kubernetes/values.ts";
import { issuedAt } from "../../shared/core/model/origin.ts";
import { describeTarget, isFinal } from "../../shared/core/model/release.ts";
import type { Inspector } from "../../shared/engine/inspect/inspector.ts";
import type { ResultOptions } from "../command.ts";
import { EXIT, type ExitCode, explain, Stop } from "../exit.ts";
import { type InputDocument, type InputFile, within } from "../input/documents.ts";
import { ownDocuments, startRequestOf } from "../input/release-file.ts";
import { printData } from "../output/data.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

export interface Item {
  /** Such as `Release shop/web-v2`. */
  readonly title: string;
  readonly input: InputDocument;
  readonly request: StartRequest | CampaignStart;
}

/** Every Release and Campaign of the files, in order and once each. Throws BadInput if any is invalid. */
export async function readBatch(session: Session, files: readonly InputFile[]): Promise<Item[]> {
  const items = new Map<string, Item>();
  for (const input of ownDocuments(session, files)) {
    const request = await startRequestOf(session, input);
    const title = `${request.kind ?? "Release"} ${request.namespace}/${request.name}`;
    const earlier = items.get(title);
    if (!earlier) items.set(title, { title, input, request });
    else if (!same(earlier.request, request)) {
      const first = earlier.input.locate(new BadInput("the first is here")).message;
      throw input.locate(new BadInput(`${title} is given twice, and differs; rename or remove one\n${first}`));
    }
  }
  return [...items.values()];
}

/** Leaves out each Release that has finished and been followed by a later one of the batch, so that a rerun goes on. */
export async function withoutSuperseded(
  { terminal }: Session,
  items: readonly Item[],
  inspector: Inspector,
): Promise<Item[]> {
  const following = new Map<string, { readonly title: string; readonly at: number }>();
  const kept: Item[] = [];
  for (const item of items.toReversed()) {
    const { kind, namespace, name = "" } = item.request;
    const stored = kind === "Campaign" ? undefined : await inspector.release(namespace, name);
    const target = stored && `${namespace}/${describeTarget(stored)}`;
    const later = target && following.get(target);
    if (stored && later && isFinal(stored) && issuedAt(stored) <= later.at) {
      say(terminal.stderr, `Note: ${item.title} has finished, and ${later.title} has followed it.`);
      continue;
    }
    if (stored && target) following.set(target, { title: item.title, at: issuedAt(stored) });
    kept.unshift(item);
  }
  return kept;
}

/**
 * Runs `work` on each item in turn, within one time-out for all, and gives the exit code of the first that fails.
 * With `output`, the results so far are printed as one List.
 */
export async function runBatch<Each extends Pick<Item, "title" | "input">>(
  session: Session,
  items: readonly Each[],
  { output, timeout, keepGoing }: ResultOptions & { readonly keepGoing: boolean },
  work: (session: Session, item: Each, options: ResultOptions) => Promise<ExitCode>,
): Promise<ExitCode> {
  const { terminal } = session;
  const results: unknown[] = [];
  const collector = new Writable({
    write(json, _, done) {
      results.push(JSON.parse(String(json)));
      done();
    },
  });
  const each = output ? { ...session, terminal: { ...terminal, stdout: collector } } : session;
  const began = Date.now();
  let code: ExitCode = EXIT.done;
  const notStarted: string[] = [];
  for (const item of items) {
    const left = timeout === undefined || item === items[0] ? timeout : timeout - (Date.now() - began);
    if (terminal.signal.aborted) code ||= EXIT.interrupted;
    if (item !== items[0] && left !== undefined && left <= 0) code ||= EXIT.timedOut;
    if (terminal.signal.aborted || (code !== EXIT.done && !keepGoing)) {
      notStarted.push(item.title);
      continue;
    }
    const options = { output: output && ("json" as const), timeout: left };
    const result = await within(item.input, () => work(each, item, options)).catch((error) => {
      const stop = explain(error);
      say(terminal.stderr, ...stop.message.split("\n"));
      return stop.code;
    });
    code ||= result;
  }
  if (output) printData(terminal.stdout, output, { apiVersion: "v1", kind: "List", items: results });
  if (notStarted.length > 0) throw new Stop(code, `Not started: ${notStarted.join(", ")}`);
  return code;
}
