import { SECOND } from "../../shared/contract/duration.ts";
import { MAX_STEPS } from "../../shared/contract/limits.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import type { Received, ReleaseCommand, Request, RolloutCommand } from "../../shared/contract/requests.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { isAborting, isFinal, type Release } from "../../shared/core/model/release.ts";
import { drainTime } from "../../shared/core/model/settings.ts";
import { isInEffectOnRollout } from "../../shared/core/release/commands/effect.ts";
import { rollbackName } from "../../shared/core/release/commands/rollback.ts";
import { isRollback } from "../../shared/core/release/commands/rollback-plan.ts";
import { checkedRelease } from "../../shared/engine/inspect/replacements.ts";
import { NotThereYet } from "../../shared/engine/requests/receipt.ts";
import { handleRequest } from "../../shared/engine/requests/requests.ts";
import { hopDirectly } from "../../shared/hosts/direct/direct.ts";
import { parseInteger, type Register, timeoutOption } from "../command.ts";
import { EXIT, type ExitCode, notInEffect } from "../exit.ts";
import { findRelease, parseSubject, type Subject } from "../input/subject.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import { commandCampaignHere } from "./campaign.ts";
import { follow, report } from "./follow/following.ts";
import { type Command, checkReceipt } from "./send/outcomes.ts";
import { readRollout, sendCommand, sendRolloutCommand } from "./send/queued-command.ts";
import { previewRollback } from "./send/rollback-preview.ts";
import { issue, queueUrlOf, type SendOptions, withSendOptions } from "./send/sending.ts";

type Action = ReleaseCommand["action"];

interface Options extends SendOptions {
  readonly full?: boolean;
  readonly step?: number;
  readonly force?: boolean;
  readonly dryRun?: boolean;
  readonly wait?: boolean;
  readonly timeout?: number;
}

const COMMANDS: Readonly<Record<Action, string>> = {
  PAUSE: "hold a Release at its current step",
  RESUME: "undo a pause, or retry an aborted Release",
  PROMOTE: "end the current pause or analysis step",
  ABORT: "send traffic back to stable and clean up",
  ROLLBACK: "go back to the version that a succeeded Release replaced",
};

/** A direct abort sees a drain this short through, rather than leave the clean-up to an engine. */
const SHORT_DRAIN = 10 * SECOND;

export const registerControl: Register = (program, act) => {
  for (const [action, description] of Object.entries(COMMANDS) as [Action, string][]) {
    const command = withSendOptions(program.command(action.toLowerCase()))
      .description(description)
      .argument("<name>", "a Release, campaign/NAME, or deploy/NAME for that target's current one")
      .addOption(timeoutOption())
      .action(act((session, name: string, options: Options) => control(session, action, parseSubject(name), options)));
    if (action !== "PAUSE") command.option("--wait", "with --direct: carry the Release to its end");
    if (action === "ROLLBACK") {
      command
        .option("--dry-run", "show what would come back, and change nothing")
        .option("--force", "also discard what has changed since the Release");
    }
    if (action !== "PROMOTE") continue;
    command
      .option("--full", "skip all that is left")
      .option("--step <n>", "only if status.step is n", parseInteger(MAX_STEPS));
  }
};

export async function control(session: Session, action: Action, subject: Subject, options: Options): Promise<ExitCode> {
  const { namespace, cluster } = session;
  if (!options.direct && options.wait) {
    throw new BadInput(`--wait goes with --direct; to follow an engine's work, use: baton wait`);
  }
  const { full, step, force, timeout } = options;
  const terms = { ...(full && { full }), ...(step !== undefined && { step }), ...(force && { force }) };
  const wanted = { action, cluster, namespace, ...address(subject), ...terms } as Exclude<Request, { action: "START" }>;
  const request = issue(session, wanted, options);
  if (request.kind === "Rollout") {
    if (options.direct) return commandRolloutHere(session, request);
    return sendRolloutCommand(session, queueUrlOf(session, options), request, timeout);
  }
  if (options.dryRun) return dryRun(session, request, options);
  if (!options.direct) return sendCommand(session, queueUrlOf(session, options), request, timeout);
  if (request.kind === "Campaign") return commandCampaignHere(session, request, options);
  const receipt = await handleRequest(session.ports, request).catch(async (error) => {
    // The look says which names there are.
    if (error instanceof NotThereYet) await findRelease(session.inspector(), namespace, subject);
    throw error;
  });
  return seeThrough(session, request, (await checkReceipt(session, request, receipt)) as Release, options);
}

async function dryRun(session: Session, command: Command, { queueUrl }: Options): Promise<ExitCode> {
  const { result, detail } = await previewRollback((cluster) => session.inspector(cluster, queueUrl), command);
  if (result === "refused" && command.kind !== "Campaign") throw new BadInput(detail);
  say(
    session.terminal.stdout,
    "ROLLBACK (dry run, nothing is changed):",
    ...detail.split("\n").map((line) => `  ${line}`),
  );
  return result === "refused" ? EXIT.couldNotAct : EXIT.done;
}

async function commandRolloutHere(session: Session, command: Received<RolloutCommand>): Promise<ExitCode> {
  const { action, namespace } = command;
  const { result, detail, name } = await handleRequest(session.ports, command);
  say(session.terminal.stdout, `${action} ${result} for ${namespace}/${name}${detail ? `: ${detail}` : ""}`);
  const rollout = result === "applied" ? undefined : await readRollout(session, command);
  if (rollout && !isInEffectOnRollout(command, rollout)) throw notInEffect(action, `Rollout ${name}`);
  return EXIT.done;
}

function address(subject: Subject): object {
  switch (subject.kind) {
    case "Release":
      return { name: subject.name };
    case "Campaign":
      return { kind: "Campaign", name: subject.name };
    case "Target":
      return { target: subject.target };
    case "Rollout":
      return { kind: "Rollout", rolloutName: subject.name };
  }
}

/** No engine may be running, so the hops that give the command its effect are taken here. */
async function seeThrough(
  session: Session,
  { action, id }: Command,
  commanded: Release,
  options: Options,
): Promise<ExitCode> {
  const { terminal, ports, namespace } = session;
  const name = action === "ROLLBACK" ? await rollbackToFollow(session, commanded, id) : commanded.metadata.name;
  if (!name) return EXIT.done;
  const toTheEnd = options.wait || action === "ROLLBACK";
  let left = false;
  const onLeft = (why: string): void => {
    if (!left) say(terminal.stderr, why);
    left = true;
  };
  const cluster = ports.clusters.get();
  const release = await follow(terminal, {
    name,
    async read() {
      const stored = await hopDirectly(ports, cluster, namespace, name, onLeft);
      return stored && checkedRelease(cluster.kube, stored, ports.now());
    },
    until: toTheEnd ? isFinal : action === "ABORT" ? trafficIsBack : (seen) => left || isAtRest(seen),
    timeout: options.timeout,
    interval: 100,
    meanwhile: `The ${action} is recorded, and an engine will go on from here.`,
  });
  if (!isFinal(release)) {
    const rest =
      action === "ABORT"
        ? "Traffic is back on stable. An engine will clean up; to do that from here, add --wait."
        : undefined;
    if (rest) say(terminal.stdout, rest);
    return EXIT.done;
  }
  const code = report(terminal, release);
  return action === "ABORT" || (action === "PAUSE" && isAborting(release)) ? EXIT.done : code;
}

/** The rollback that this command started, or the one that had made it needless. */
async function rollbackToFollow(session: Session, commanded: Release, id: string): Promise<string | undefined> {
  const releases = await session.inspector().releases(session.namespace, commanded.spec.target);
  const own = releases.find(({ metadata }) => metadata.name === rollbackName(commanded, id));
  return (own ?? releases.find((each) => isRollback(each) && !isFinal(each) && !each.status?.ending?.commanded))
    ?.metadata.name;
}

function trafficIsBack(release: Release): boolean {
  return isAborting(release) && release.status.stage === "drain" && drainTime(release.spec) > SHORT_DRAIN;
}

/** It has got to something that it must wait for. */
function isAtRest({ status }: Release): boolean {
  return instant(status.baton.dueAt) > Date.now();
}
