import { byAge, withDefaultStatus } from "../../shared/core/model/origin.ts";
import type { Release } from "../../shared/core/model/release.ts";
import { outputOption, type Register, timeoutOption } from "../command.ts";
import { EXIT, type ExitCode, exitCodeOf } from "../exit.ts";
import { findRelease, parseSubject } from "../input/subject.ts";
import { type Format, printData } from "../output/data.ts";
import { releaseView } from "../output/release.ts";
import { painter, say, show } from "../output/terminal.ts";
import { timeline } from "../output/timeline.ts";
import { viewOr } from "../output/unreadable.ts";
import type { Session } from "../session.ts";
import { campaignHistory, campaignStatus, waitForCampaign } from "./campaign.ts";
import { follow, report } from "./follow/following.ts";
import { waitForTarget } from "./follow/target-wait.ts";
import { list } from "./list.ts";

interface Options {
  readonly output?: Format;
  readonly timeout?: number;
  readonly watch?: boolean;
}

const NAME = "a Release, campaign/NAME, or deploy/NAME for that target's current one";

export const registerRead: Register = (program, act) => {
  program
    .command("status")
    .description("show where a Release or Campaign is")
    .argument("<name>", NAME)
    .option("-w, --watch", "follow it to its end")
    .addOption(timeoutOption().implies({ watch: true }))
    .addOption(outputOption())
    .action(act(status));
  program
    .command("wait")
    .description("wait for the verdict on a Release, or on what a target now holds")
    .argument("<name>", NAME)
    .addOption(timeoutOption())
    .addOption(outputOption())
    .action(act(wait));
  program
    .command("list")
    .description("list Releases and Campaigns")
    .option("-A, --all-namespaces", "in every namespace")
    .option("--all-clusters", "what is active in every cluster, and in every namespace unless -n names one")
    .addOption(outputOption())
    .action(act(list));
  program
    .command("history")
    .description("show the timeline of a Release, or of all of a target's")
    .argument("<name>", "a Release, campaign/NAME, or deploy/NAME")
    .addOption(outputOption())
    .action(act(history));
};

async function status(session: Session, text: string, { watch, timeout, output }: Options): Promise<ExitCode> {
  const { terminal, namespace } = session;
  const subject = parseSubject(text);
  if (subject.kind === "Campaign") return campaignStatus(session, subject.name, { watch, timeout, output });
  const inspector = session.inspector();
  const found = await findRelease(inspector, namespace, subject);
  const { name } = found.metadata;
  const stream = output ? terminal.stderr : terminal.stdout;
  const read = (): ReturnType<typeof inspector.release> => inspector.release(namespace, name);
  const release = watch
    ? await follow(terminal, { name, read, timeout, stream, meanwhile: `Release ${name} goes on.` })
    : found;
  if (output) printData(terminal.stdout, output, release);
  else if (!watch) show(terminal.stdout, releaseView(release, Date.now(), painter(terminal.stdout, terminal.env)));
  return watch ? exitCodeOf(release.status) : EXIT.done;
}

async function wait(session: Session, text: string, options: Options): Promise<ExitCode> {
  const { terminal, namespace } = session;
  const subject = parseSubject(text);
  if (subject.kind === "Campaign") return waitForCampaign(session, subject.name, options);
  if (subject.kind === "Target") return waitForTarget(session, subject.target, options);
  const inspector = session.inspector();
  if (subject.kind === "Rollout") await findRelease(inspector, namespace, subject);
  const { name } = subject;
  const following = { name, timeout: options.timeout, meanwhile: `Release ${name} has no verdict yet.` };
  return report(
    terminal,
    await follow(terminal, { ...following, read: () => inspector.release(namespace, name) }),
    options.output,
  );
}

async function history(session: Session, text: string, { output }: Options): Promise<ExitCode> {
  const { terminal, namespace } = session;
  const subject = parseSubject(text);
  if (subject.kind === "Campaign") return campaignHistory(session, subject.name, { output });
  const inspector = session.inspector();
  const ofTarget = subject.kind === "Target" ? (await inspector.releases(namespace, subject.target)).sort(byAge) : [];
  const all = ofTarget.length > 0 ? ofTarget : [await findRelease(inspector, namespace, subject)];
  const paint = painter(terminal.stdout, terminal.env);
  const each = <T>(view: (release: Release) => T[]): T[] =>
    all.flatMap((stored) =>
      viewOr(
        stored,
        () => view(withDefaultStatus(stored)),
        (why) => {
          say(terminal.stderr, why);
          return [];
        },
      ),
    );
  if (output) {
    const data = each(({ metadata: { name }, status: { phase, replaced, history } }) => [
      { name, phase, replaced, history },
    ]);
    printData(terminal.stdout, output, data);
  } else show(terminal.stdout, each((release) => ["", ...timeline(release, paint)]).slice(1));
  return EXIT.done;
}
