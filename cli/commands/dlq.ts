import { type Command, Option } from "commander";
import { defaultCluster } from "../../shared/adapters/clusters/default-cluster.ts";
import {
  type DeadLetterSource,
  type Found,
  listDeadLetters,
  replayDeadLetters,
} from "../../shared/adapters/queue/dead-letters.ts";
import type { DeadLetter } from "../../shared/adapters/queue/dead-letters-message.ts";
import { shownUrl } from "../../shared/adapters/queue/shown-url.ts";
import { QUEUES } from "../../shared/contract/functions.ts";
import { parse } from "../../shared/contract/parse.ts";
import { BadInput, messageOf } from "../../shared/contract/problems.ts";
import { deadLetterFilter, type ReplayOptions } from "../../shared/contract/replay.ts";
import { outputOption, queueOption, type Register } from "../command.ts";
import { EXIT, type ExitCode, Stop } from "../exit.ts";
import { type Stack, withInstallation } from "../installation.ts";
import { type Format, printData } from "../output/data.ts";
import { lettersView, replayAdvice, replayInvocation } from "../output/dead-letters.ts";
import { painter, say, show } from "../output/terminal.ts";
import type { Session } from "../session.ts";

interface Options extends ReplayOptions {
  readonly queueUrl?: string;
  readonly output?: Format;
}

const FILTERS = "\nFilters combine. Here --cluster and -n are filters too, and have no default.";

export const registerDlq: Register = (program, act) => {
  const dlq = program.command("dlq").description("list and replay dead letters");
  withFilters(dlq.command("list")).description("show the dead letters, oldest first").action(act(list));
  withFilters(dlq.command("replay"))
    .description("send dead letters to their queues again")
    .option("--dry-run", "only show what would be sent")
    .option("--renew", "issue START, RESUME, PROMOTE and ROLLBACK anew, since they expire after an hour")
    .action(act(replay));
};

function withFilters(command: Command): Command {
  return command
    .addOption(new Option("--queue <name>", "the queue that it failed on").choices(QUEUES))
    .option("--release <name>", "the Release that it names")
    .option("--id <id>", "the request's id, or else the message's")
    .option("--older-than <duration>", "sent at least this long ago")
    .option("--newer-than <duration>", "sent at most this long ago")
    .addOption(queueOption())
    .addOption(outputOption())
    .addHelpText("after", FILTERS);
}

async function list(session: Session, options: Options): Promise<ExitCode> {
  await scan(session, options, "list", listDeadLetters);
  return EXIT.done;
}

async function replay(session: Session, options: Options): Promise<ExitCode> {
  const { letters, stack, chosen } = await scan(session, options, "replay", replayDeadLetters);
  say(session.terminal.stderr, ...replayAdvice(letters, chosen, stack));
  return letters.some(({ outcome }) => outcome === "failed") ? EXIT.couldNotAct : EXIT.done;
}

/** Visits the letters that the filters choose, and prints them. */
function scan<Letter extends DeadLetter>(
  session: Session,
  options: Options,
  action: "list" | "replay",
  visit: (source: DeadLetterSource, chosen: ReplayOptions) => Promise<Found<Letter>>,
): Promise<Found<Letter> & { stack?: Stack; chosen: ReplayOptions }> {
  const { env } = session.terminal;
  const chosen = choiceOf(session, options);
  const queueUrl = options.queueUrl ?? env.BATON_QUEUE_URL;
  if (!queueUrl) throw new BadInput("there is no queue to look at; set BATON_QUEUE_URL, or pass --queue-url");
  return withInstallation(queueUrl, env, async ({ stack, ...queues }) => {
    const source = { ...queues, now: Date.now, defaultCluster: defaultCluster(session.config) };
    const found = await visit(source, chosen).catch((error) => {
      const otherwise = stack
        ? `Without rights on the queues, use: ${replayInvocation(stack, { action, ...chosen })}`
        : "Check the URL, and that the engine is running.";
      throw new Stop(
        EXIT.couldNotAct,
        `could not read the dead letters of ${shownUrl(queueUrl)}: ${messageOf(error)}\n${otherwise}`,
      );
    });
    print(session, found, options.output);
    return { ...found, stack, chosen };
  });
}

function choiceOf({ cluster, options: { namespace } }: Session, options: Options): ReplayOptions {
  const { queueUrl, output, dryRun, renew, ...own } = options;
  return { ...parse(deadLetterFilter, { ...own, cluster, namespace }), dryRun, renew };
}

function print({ terminal }: Session, found: Found<DeadLetter>, format: Format | undefined): void {
  const { stdout, stderr, env } = terminal;
  if (format) printData(stdout, format, found);
  else if (found.letters.length === 0) say(stderr, "No dead letters found.");
  else show(stdout, lettersView(found.letters, Date.now(), painter(stdout, env)));
  for (const queue of found.truncated) say(stderr, `${queue} has more dead letters than one run reads.`);
}
