import { MAX_STEPS } from "../../shared/contract/limits.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import type { ReleaseCommand, Request } from "../../shared/contract/requests.ts";
import { parseInteger, type Register, timeoutOption } from "../command.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { argumentOf, parseSubject, type Subject } from "../input/subject.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import { applyCommand, applyRolloutCommand, type DirectOptions } from "./send/direct-command.ts";
import type { Command } from "./send/outcomes.ts";
import { sendCommand, sendRolloutCommand } from "./send/queued-command.ts";
import { previewRollback } from "./send/rollback-preview.ts";
import { issue, queueUrlOf, type SendOptions, sayNoQueue, withSendOptions } from "./send/sending.ts";

type Action = ReleaseCommand["action"];

interface Options extends SendOptions, DirectOptions {
  readonly full?: boolean;
  readonly step?: number;
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

const COMMANDS: Readonly<Record<Action, string>> = {
  PAUSE: "hold a Release at its current step",
  RESUME: "undo a pause, or retry an aborted Release",
  PROMOTE: "end the current pause or analysis step",
  ABORT: "send traffic back to stable and clean up",
  ROLLBACK: "go back to the version that a succeeded Release replaced",
};

export const registerControl: Register = (program, act) => {
  for (const [action, description] of Object.entries(COMMANDS) as [Action, string][]) {
    const command = withSendOptions(program.command(action.toLowerCase()))
      .description(description)
      .argument("<name>", "a Release, campaign/NAME, or deploy/NAME for that target's current one")
      .addOption(timeoutOption())
      .action(act((session, name: string, options: Options) => control(session, action, parseSubject(name), options)));
    if (action !== "PAUSE") command.option("--wait", "with no queue, or --direct: carry the Release to its end");
    if (action === "ROLLBACK") {
      command
        .option("--dry-run", "show what would come back, and change nothing")
        .option("--force", "also discard what has changed since the Release");
    }
    if (action !== "PROMOTE") continue;
    command
      .option("--full", "skip all that is left")
      .option(
        "--step <n>",
        "only if status.step is n, which counts from 0: for step 1, give 0",
        parseInteger(MAX_STEPS),
      );
  }
};

export async function control(session: Session, action: Action, subject: Subject, options: Options): Promise<ExitCode> {
  const { namespace, cluster } = session;
  const queueUrl = queueUrlOf(session, options);
  if (queueUrl && options.wait) {
    throw new BadInput(
      `--wait goes with --direct; to follow an engine's work, use: baton wait ${argumentOf(subject)} -n ${namespace}`,
    );
  }
  const { full, step, force, timeout } = options;
  const terms = { ...(full && { full }), ...(step !== undefined && { step }), ...(force && { force }) };
  const wanted = { action, cluster, namespace, ...address(subject), ...terms } as Exclude<Request, { action: "START" }>;
  const request = issue(session, wanted, options);
  if (options.dryRun && request.kind !== "Rollout") return dryRun(session, request, options);
  if (queueUrl && request.kind === "Rollout") return sendRolloutCommand(session, queueUrl, request, timeout);
  if (queueUrl) return sendCommand(session, queueUrl, request as Command, timeout);
  if (!options.direct) sayNoQueue(session);
  return request.kind === "Rollout"
    ? applyRolloutCommand(session, request)
    : applyCommand(session, request, subject, options);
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
