import { SECOND } from "../../../shared/contract/duration.ts";
import { BadInput } from "../../../shared/contract/problems.ts";
import type { Received, RolloutCommand } from "../../../shared/contract/requests.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { isFinal } from "../../../shared/core/model/release.ts";
import { isInEffect, isInEffectOnRollout } from "../../../shared/core/release/commands/effect.ts";
import type { Rollout } from "../../../shared/core/release/commands/rollout.ts";
import { neverExpires } from "../../../shared/core/release/commands/timing.ts";
import { EXIT, type ExitCode, Stop } from "../../exit.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { pollUntil } from "../follow/poll.ts";
import { type Command, type CommandState, checkInEffect, readCommandState, sayResult, tryRead } from "./outcomes.ts";
import { send } from "./sending.ts";

/** How long a Release may take to appear, whose START was sent just before the command. */
const START_WAIT = 5 * SECOND;

/** Longer than an engine keeps a command for a finished target, in case it has overtaken a START. */
const RESULT_TIMEOUT = 20 * SECOND;

/** A read after the command is sent does not delay the command, so it may take longer. */
const SLOW_READ_TIMEOUT = 5 * SECOND;

const NO_RESULT_HINT = "It stays in the queue. Is an engine running? A refusal is in: baton dlq list";

/** Sends a command and, wherever this machine can read the cluster, waits for its result. */
export async function sendCommand(
  session: Session,
  queueUrl: string,
  command: Command,
  timeout = RESULT_TIMEOUT,
): Promise<ExitCode> {
  const { terminal } = session;
  const { action, namespace, id } = command;
  const name = command.name ?? (command.kind === "Campaign" ? "" : command.target?.name);
  const inspector = await tryRead(async () => session.inspector(session.cluster, queueUrl));
  const read = async (): Promise<CommandState | undefined> => inspector && readCommandState(inspector, command);
  const appeared = async (first: CommandState): Promise<boolean> => {
    const polling = { timeout: START_WAIT, hint: "" };
    const again = async (): Promise<true | undefined> => (await tryRead(read))?.object && true;
    return Boolean(first.object ?? (await pollUntil(terminal, polling, again).catch(orTimedOut)));
  };
  const subject = `${command.kind ?? "Release"} ${command.name ? "" : "of "}${namespace}/${name}`;
  const missing = `there is no ${subject}; check the name, -n and --cluster`;
  // The queue would keep a command for something that is missing, and apply it to the next of that name.
  const before = neverExpires(action) ? undefined : await tryRead(read);
  if (before && !(await appeared(before))) throw new BadInput(missing);
  await send(session, queueUrl, command);
  say(terminal.stdout, `${action} sent for ${namespace}/${name} (id ${id})`);
  const seen = before ?? (await tryRead(read, SLOW_READ_TIMEOUT));
  if (!seen || !inspector) return reportUnknown(session);
  if (!before && !(await appeared(seen)))
    throw new BadInput(`${missing}. The ${action} stays in the queue for a while, in case its START is still to come`);
  const polling = { timeout, interval: 250, hint: `The ${action} has no verdict. ${NO_RESULT_HINT}` };
  const { object, entry } = await pollUntil(terminal, polling, async () => {
    const { object, entry } = (await tryRead(read, SLOW_READ_TIMEOUT)) ?? {};
    const needless = action === "ABORT" && object && isFinal(object) && isInEffect(command, "ignored", object);
    return object && (entry || needless) ? { object, entry } : undefined;
  });
  const { result = "ignored", detail } = entry ?? { detail: `the ${object.kind} is ${object.status.phase} already` };
  if (result === "refused") throw new BadInput(detail ?? "refused");
  sayResult(session, command, { result, detail, name: object.metadata.name });
  await checkInEffect(inspector, command, result, object);
  return EXIT.done;
}

/** A Rollout has no history of commands, so this waits until its state shows the effect. */
export async function sendRolloutCommand(
  session: Session,
  queueUrl: string,
  command: Received<RolloutCommand>,
  timeout = RESULT_TIMEOUT,
): Promise<ExitCode> {
  const { action, namespace, rolloutName, id } = command;
  await send(session, queueUrl, command);
  say(session.terminal.stdout, `${action} sent for ${namespace}/${rolloutName} (id ${id})`);
  const read = (): Promise<{ rollout?: Rollout } | undefined> =>
    tryRead(async () => ({ rollout: await readRollout(session, command) }), SLOW_READ_TIMEOUT);
  const first = session.options.remote ? undefined : await read();
  if (!first) return reportUnknown(session);
  if (!first.rollout)
    throw new BadInput(`there is no Rollout ${namespace}/${rolloutName}; check the name, -n and --cluster`);
  const polling = { timeout, interval: 250, hint: `The ${action} is not in effect. ${NO_RESULT_HINT}` };
  return pollUntil(session.terminal, polling, async () => {
    const { rollout } = (await read()) ?? {};
    return rollout && isInEffectOnRollout(command, rollout) ? EXIT.done : undefined;
  });
}

export function readRollout({ ports }: Session, command: RolloutCommand): Promise<Rollout | undefined> {
  return ports.clusters.get(command.cluster).kube.get(KINDS.Rollout, command.namespace, command.rolloutName ?? "");
}

function reportUnknown({ terminal }: Session): ExitCode {
  say(terminal.stderr, "The cluster cannot be read from here, so the verdict is not known.");
  return EXIT.done;
}

function orTimedOut(error: unknown): undefined {
  if (!(error instanceof Stop && error.code === EXIT.timedOut)) throw error;
}
