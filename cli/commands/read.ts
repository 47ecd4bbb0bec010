import { byAge } from "../../shared/core/model/origin.ts";
import { noEngineWarning } from "../../shared/core/release/status/liveness.ts";
import { outputOption, type Register, type ResultOptions, timeoutOption } from "../command.ts";
import { EXIT, type ExitCode, exitCodeOf } from "../exit.ts";
import { findResource, getResource, notForRollouts, parseSubject } from "../input/subject.ts";
import { printData, printResult } from "../output/data.ts";
import { painter, say, show } from "../output/terminal.ts";
import { timeline } from "../output/timeline.ts";
import { viewOr } from "../output/unreadable.ts";
import { isCampaign, type Resource, type StoredResource } from "../resource.ts";
import type { Session } from "../session.ts";
import { follow, resourceView, waitFor } from "./follow/progress.ts";
import { waitForTarget } from "./follow/target-wait.ts";
import { list } from "./list.ts";

type Options = ResultOptions & { readonly watch?: boolean };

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
    .option("--active", "only what has not ended, with trouble first")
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
  const inspector = session.inspector();
  const found = await findResource(inspector, namespace, subject);
  const ref = { kind: isCampaign(found) ? "Campaign" : "Release", namespace, name: found.metadata.name } as const;
  const stream = output ? terminal.stderr : terminal.stdout;
  const following = { ...ref, timeout, stream, hint: `${ref.kind} ${ref.name} goes on.` };
  const object = watch ? await follow(terminal, { ...following, read: () => getResource(inspector, ref) }) : found;
  // A watch has shown the progress already, but in a log that lacks a Campaign's grid.
  if (output || !watch || (isCampaign(object) && !stream.isTTY))
    printResult(terminal, object, (paint) => resourceView(object, paint), output);
  const unattended = output && noEngineWarning(object, Date.now());
  if (unattended) say(terminal.stderr, unattended);
  return watch ? exitCodeOf(object.status) : EXIT.done;
}

async function wait(session: Session, text: string, options: Options): Promise<ExitCode> {
  const { terminal, namespace } = session;
  const subject = parseSubject(text);
  if (subject.kind === "Target") return waitForTarget(session, subject.target, options);
  const inspector = session.inspector();
  if (subject.kind === "Rollout") throw notForRollouts();
  return waitFor(terminal, inspector, { ...subject, namespace }, options);
}

async function history(session: Session, text: string, { output }: Options): Promise<ExitCode> {
  const { terminal, namespace } = session;
  const subject = parseSubject(text);
  const inspector = session.inspector();
  const ofTarget = subject.kind === "Target" ? (await inspector.releases(namespace, subject.target)).sort(byAge) : [];
  const all: StoredResource[] = ofTarget.length > 0 ? ofTarget : [await findResource(inspector, namespace, subject)];
  const paint = painter(terminal.stdout, terminal.env);
  const skip = (why: string): never[] => {
    say(terminal.stderr, why);
    return [];
  };
  const each = <T>(view: (object: Resource) => T[]): T[] => all.flatMap((stored) => viewOr(stored, view, skip));
  if (output) {
    const data = each(({ metadata: { name }, status: { phase, replaced, history } }) => [
      { name, phase, replaced, history },
    ]);
    printData(terminal.stdout, output, data);
  } else show(terminal.stdout, each((object) => ["", ...timeline(object, paint)]).slice(1));
  return EXIT.done;
}
