// Reads a command's result from the history, and checks that the command is still in effect.

import { orAfter } from "../../../shared/adapters/clusters/or-after.ts";
import { SECOND } from "../../../shared/contract/duration.ts";
import type { CommandEntry } from "../../../shared/contract/history.ts";
import type { CampaignCommand, Received, ReleaseCommand } from "../../../shared/contract/requests.ts";
import { instant } from "../../../shared/core/kubernetes/time.ts";
import { originOf } from "../../../shared/core/model/origin.ts";
import { isAborting, isFinal, type Release } from "../../../shared/core/model/release.ts";
import { currentRelease } from "../../../shared/core/release/commands/addressee.ts";
import { isInEffect } from "../../../shared/core/release/commands/effect.ts";
import { rollbackName } from "../../../shared/core/release/commands/rollback.ts";
import type { Inspector } from "../../../shared/engine/inspect/inspector.ts";
import type { Receipt } from "../../../shared/engine/requests/receipt.ts";
import { EXIT, Stop } from "../../exit.ts";
import { say } from "../../output/terminal.ts";
import { type Resource, withDefaults } from "../../resource.ts";
import type { Session } from "../../session.ts";

export type Command = Received<ReleaseCommand | CampaignCommand>;

export interface CommandState {
  /** The object that the command reached, or else would reach. Undefined if there is none. */
  readonly object?: Resource;
  /** The command's entry in the history, once an engine has handled it. */
  readonly entry?: CommandEntry;
}

/** How long a read may take before the command goes on without it. */
const READ_TIMEOUT = 2 * SECOND;

export async function readCommandState(inspector: Inspector, command: Command): Promise<CommandState> {
  const { namespace, name = "" } = command;
  if (command.kind === "Campaign") {
    const campaign = await inspector.campaign(namespace, name);
    return campaign ? commandStateOf(withDefaults(campaign), command) : {};
  }
  const found = command.target
    ? await inspector.releases(namespace, command.target)
    : await inspector.release(namespace, name);
  const releases = [found ?? []].flat();
  const current = currentRelease(releases) ?? releases[0];
  const reached = releases.map((each) => commandStateOf(withDefaults(each), command)).find(({ entry }) => entry);
  return reached ?? { object: current && withDefaults(current) };
}

/** A refusal does not use up an id, so an earlier one says nothing of this delivery. */
function commandStateOf(object: Resource, { id, issuedAt }: Command): CommandState {
  const entry = (object.status.history ?? []).findLast(
    (each): each is CommandEntry =>
      each.type === "command" &&
      each.id === id &&
      (each.result !== "refused" || instant(each.issuedAt) === instant(issuedAt)),
  );
  return { object, entry };
}

/** Gives undefined if the read fails or is slow, as when this machine has no access to the cluster. */
export function tryRead<T>(read: () => Promise<T>, timeout = READ_TIMEOUT): Promise<T | undefined> {
  const reading = (async () => read())().catch(() => undefined);
  return orAfter(timeout, reading, undefined);
}

export function sayResult(
  { terminal }: Session,
  { action, namespace }: Received,
  { result, detail, name }: Receipt,
): void {
  say(terminal.stdout, `${action} ${result} for ${namespace}/${name}${detail ? `: ${detail}` : ""}`);
}

/** Prints the result of a direct command, and throws unless it is in effect. Gives the resource that it reached. */
export async function checkReceipt(session: Session, command: Command, receipt: Receipt): Promise<Resource> {
  const { result, name } = receipt;
  sayResult(session, command, receipt);
  const inspector = session.inspector();
  const { object, entry } = await readCommandState(inspector, { ...command, name, target: undefined } as Command);
  if (!object) throw new Stop(EXIT.aborted, `${command.kind ?? "Release"} ${name} was deleted, which aborts it`);
  await checkInEffect(inspector, command, entry?.result ?? result, object);
  return object;
}

/** Throws unless the resource is in the state that the command asked for. */
export async function checkInEffect(
  inspector: Inspector,
  command: Command,
  result: CommandEntry["result"],
  object: Resource,
): Promise<void> {
  const { namespace, name } = object.metadata;
  const fail = (subject: Resource): never => {
    const { phase, message } = subject.status;
    const counting =
      command.step === undefined ? "" : "\n--step counts from 0, as status.step does: for step 1, give 0.";
    const state = `${subject.kind} ${subject.metadata.name} is ${phase}: ${message}`;
    throw new Stop(EXIT.couldNotAct, `the ${command.action} had no effect, or has none any more. ${state}${counting}`);
  };
  const goesOn = command.action === "PROMOTE" || command.action === "RESUME";
  // A finished rollback is the target's latest Release, and the very opposite of going on with the one that it undid.
  const wentBack = result === "ignored" && isFinal(object) && originOf(object).action === "ROLLBACK";
  if (!isInEffect(command, result, object) || (goesOn && (object.status.replaced || wentBack))) fail(object);
  if (command.action !== "ROLLBACK" || command.kind === "Campaign") return;
  const rollback = await inspector.release(namespace, rollbackName(object as Release, command.id));
  if (rollback && (isAborting(withDefaults(rollback)) || rollback.status?.replaced)) fail(withDefaults(rollback));
  if (!rollback && result === "applied")
    throw new Stop(EXIT.couldNotAct, `the rollback that this id started for ${name} is gone; give a new --id, or none`);
}
