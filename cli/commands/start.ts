import { type Command, Option } from "commander";
import { formatDuration, MINUTE } from "../../shared/contract/duration.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import type { CampaignStart, StartRequest } from "../../shared/contract/requests.ts";
import { releaseName } from "../../shared/core/release/commands/start.ts";
import type { Inspector } from "../../shared/engine/inspect/inspector.ts";
import { leaveForEngine } from "../../shared/hosts/direct/leave-for-engine.ts";
import {
  collect,
  fileOption,
  outputOption,
  type Register,
  type ResultOptions,
  recursiveOption,
  timeoutOption,
} from "../command.ts";
import { EXIT, type ExitCode, Stop } from "../exit.ts";
import { readFiles, within } from "../input/documents.ts";
import { type FileOptions, filesOf } from "../input/filenames.ts";
import { imageRequest, withResumedName } from "../input/image-request.ts";
import { readPolicies } from "../input/release-file.ts";
import { printData } from "../output/data.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import { readBatch, runBatch, withoutSuperseded } from "./batch.ts";
import { control } from "./control.ts";
import { reportWithGrid, waitFor } from "./follow/progress.ts";
import { plan, planPolicies, type Start } from "./plan.ts";
import { runCampaign } from "./run/campaign.ts";
import { runRelease } from "./run/release.ts";
import {
  issue,
  queueUrlOf,
  type SendOptions,
  sayNoQueue,
  send,
  withRequestOptions,
  withSendOptions,
} from "./send/sending.ts";

interface Options extends SendOptions, FileOptions, ResultOptions {
  readonly image?: readonly string[];
  readonly name?: string;
  readonly wait?: boolean;
  readonly abortOnTimeout?: boolean;
  readonly onSignal?: "abort" | "leave";
}

type Body = (session: Session, request: Start, options: Options) => Promise<ExitCode>;

/** How long to wait for the abort after a time-out. A cluster that is down would block it for ever. */
const ABORT_TIMEOUT = 2 * MINUTE;

export const registerStart: Register = (program, act) => {
  const command = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument(
        "[target]",
        "deploy/NAME, sts/NAME or ds/NAME, in place of a file, with the settings of its ReleasePolicy",
      )
      .addOption(fileOption().conflicts(["image", "name"]))
      .addOption(recursiveOption())
      .option("--image <container=image>", "with a target; may be repeated", collect)
      .option("--name <name>", "with a target: the Release's name (default: a new one)")
      .addOption(outputOption());
  const waiting = (each: Command): Command =>
    each
      .addOption(timeoutOption().implies({ wait: true }))
      .option("--abort-on-timeout", "abort it when the time-out passes")
      .addOption(
        new Option("--on-signal <action>", "what becomes of it on SIGINT or SIGTERM (default: leave)")
          .choices(["abort", "leave"])
          .implies({ wait: true }),
      );
  const withRequest = (body: Body) =>
    act((session, target: string | undefined, options: Options) => fromArguments(session, body, options, target));
  const planHelp =
    "check a Release, Campaign or ReleasePolicy against the cluster and show what each step will do; changes nothing";
  command("plan", planHelp).action(withRequest(plan));
  const runHelp = "carry out a Release or Campaign from here; run it again to pick up where it was";
  waiting(withRequestOptions(command("run", runHelp)))
    .setOptionValue("direct", true)
    .action(withRequest(start));
  const startHelp = "hand a Release or Campaign to the engine, by its queue or through the kubeconfig";
  waiting(withSendOptions(command("start", startHelp)))
    .option("--wait", "follow it to its end")
    .action(withRequest(start));
};

async function fromArguments(session: Session, body: Body, options: Options, target?: string): Promise<ExitCode> {
  const { filename, image = [], name } = options;
  if ((target === undefined) === (filename === undefined))
    throw new BadInput("give either -f FILE, or a target such as deploy/web");
  if (options.abortOnTimeout && options.timeout === undefined) throw new BadInput("--abort-on-timeout needs --timeout");
  if (target === undefined) return fromFiles(session, body, options);
  if (new Set(image.map((pair) => pair.split("=")[0])).size < new Set(image).size)
    throw new BadInput("--image gives one container two images; give it one");
  const request = imageRequest(session, target, image, name);
  const named = options.direct && !name && !options.id ? await withResumedName(session, request) : request;
  return body(session, issueStart(session, named, options), options);
}

function issueStart(session: Session, request: StartRequest | CampaignStart, options: Options): Start {
  const issued = issue(session, request, options);
  return issued.kind === "Campaign" ? issued : { ...issued, name: releaseName(issued) };
}

/** Whatever the cluster finds wrong with a document is pointed at its line. None starts until all are checked. */
async function fromFiles(session: Session, body: Body, options: Options): Promise<ExitCode> {
  const files = await readFiles(filesOf(options));
  const policies = body === plan ? await readPolicies(session, files) : [];
  if (policies.length > 0) return planPolicies(session, policies, options);
  const items = await readBatch(session, files);
  const [only, second] = items;
  if (only && !second)
    return within(only.input, () => body(session, issueStart(session, only.request, options), options));
  const inspector =
    body === start && (options.direct || options.wait)
      ? session.inspector(session.cluster, queueUrlOf(session, options))
      : undefined;
  for (const { input, request } of items) {
    await within(input, async () => {
      const issued = issueStart(session, request, options);
      if (inspector) await check(session, inspector, issued, options);
    });
  }
  const due = inspector ? await withoutSuperseded(session, items, inspector) : items;
  // Each is issued at its turn, as the engine refuses a START that is older than the target's latest Release.
  return runBatch(session, due, { ...options, keepGoing: body === plan }, (each, { request }, batch) =>
    body(each, issueStart(each, request, options), { ...options, ...batch }),
  );
}

const start: Body = async (session, request, options) => {
  const { direct, timeout, output } = options;
  try {
    if (!direct) return await sendStart(session, request, options);
    // A Campaign is checked before it exists, so that a mistake leaves nothing in the cluster and its name free.
    if (request.kind === "Campaign") await check(session, session.inspector(), request, options);
    const running =
      request.kind === "Campaign" ? runCampaign(session, request, { timeout }) : runRelease(session, request, timeout);
    return reportWithGrid(session.terminal, await running, output);
  } catch (error) {
    const code = error instanceof Stop ? error.code : undefined;
    const subject = `${request.kind ?? "Release"} ${request.name}`;
    if (options.onSignal === "abort" && code === EXIT.interrupted) {
      await abort(session, request, options, "the command that carried it was interrupted");
      throw new Stop(code, `interrupted, so ${subject} is aborted`);
    }
    if (!(options.abortOnTimeout && code === EXIT.timedOut)) throw error;
    const reason = `no verdict within ${formatDuration(timeout ?? 0)}`;
    await abort(session, request, options, reason);
    throw new Stop(code, `timed out with ${reason}, so ${subject} is aborted`);
  }
};

/** Traffic goes back first. With no queue, the clean-up follows for as long as this process is left to run. */
async function abort(session: Session, request: Start, options: Options, reason: string): Promise<void> {
  const { namespace, name, kind = "Release" } = request;
  const { terminal } = session;
  const queueUrl = queueUrlOf(session, options);
  const signal = options.onSignal === "abort" ? new AbortController().signal : terminal.signal;
  // Whatever the abort prints is no result of this command's.
  const aside = { ...session, namespace, terminal: { ...terminal, signal, stdout: terminal.stderr } };
  const how = queueUrl ? { queueUrl } : { direct: true, wait: true, timeout: ABORT_TIMEOUT };
  await control(aside, "ABORT", { kind, name }, { ...how, actor: options.actor, reason });
}

const sendStart: Body = async (session, request, options) => {
  const { terminal } = session;
  const { kind = "Release", namespace, name, id } = request;
  const queueUrl = queueUrlOf(session, options);
  if (!queueUrl) sayNoQueue(session);
  // A refused START leaves nothing to wait for, and without a queue no dead letter. So the refusal is found here first.
  const inspector = options.wait || !queueUrl ? session.inspector(session.cluster, queueUrl) : undefined;
  if (inspector) await check(session, inspector, request, options);
  await (queueUrl ? send(session, queueUrl, request) : leaveForEngine(session.ports, request));
  if (inspector && options.wait)
    return waitFor(terminal, inspector, { kind, namespace, name }, options, kind === "Release" ? "goes on" : undefined);
  if (options.output) printData(terminal.stdout, options.output, request);
  else if (queueUrl) say(terminal.stdout, `START sent for ${namespace}/${name} (id ${id})`);
  else say(terminal.stdout, `${kind} ${namespace}/${name} is in the cluster, for baton serve or the stack to carry.`);
  return EXIT.done;
};

/** Throws BadInput for a request that the engine would refuse. */
async function check({ terminal }: Session, inspector: Inspector, request: Start, { direct }: Options): Promise<void> {
  const { namespace, name } = request;
  const checking =
    request.kind === "Campaign"
      ? inspector.checkCampaign(namespace, name, request.spec)
      : inspector.check(namespace, name, request.spec);
  await checking.catch((error) => {
    // Another engine may well have providers, hooks and clusters that the config here lacks.
    const aboutConfig =
      error instanceof BadInput &&
      error.problems.every(
        ({ path, message }) =>
          /\.(provider|hook|waves\.\d+\.clusters\.\d+)$/.test(path.join(".")) && !/twice/.test(message),
      );
    if (direct || !aboutConfig) throw error;
    say(terminal.stderr, `Note: left for the engine to check: ${error.message}`);
  });
}
