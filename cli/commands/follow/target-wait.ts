import { BadInput } from "../../../shared/contract/problems.ts";
import type { TargetRef } from "../../../shared/contract/release-spec.ts";
import { byAge, withDefaultStatus } from "../../../shared/core/model/origin.ts";
import { isFinal, type Release } from "../../../shared/core/model/release.ts";
import { ENGINE_GRACE, START_AN_ENGINE } from "../../../shared/core/release/status/liveness.ts";
import type { TargetReport } from "../../../shared/engine/inspect/inspector.ts";
import type { ResultOptions } from "../../command.ts";
import { EXIT, type ExitCode, exitCodeOf, Stop } from "../../exit.ts";
import { openProgress } from "../../output/progress.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { pollUntil } from "./poll.ts";
import { CREATION_TIMEOUT, report, resourceLine, resourceView } from "./progress.ts";

/** How a wait ended, and what it saw on the way. */
interface Watched {
  readonly last: TargetReport;
  /** The last Release that was seen unfinished. */
  readonly followed?: Release;
  /** The version that the first change seen was to replace. */
  readonly leaving?: string;
}

/** Follows the target's current Release, and moves on to the next if that one is superseded. */
export async function waitForTarget(
  session: Session,
  target: TargetRef,
  { timeout, output }: ResultOptions,
): Promise<ExitCode> {
  const { terminal, namespace } = session;
  const subject = `${target.kind} ${namespace}/${target.name}`;
  const { last, followed, leaving } = await watchTarget(session, target, subject, timeout);
  const decisive = "release" in last && last.release ? withDefaultStatus(last.release) : undefined;
  if (last.kind === "unguarded") {
    if (decisive) report(terminal, decisive, output);
    const cause = `${subject} was rolled to its template with no Release, so that edit passed no steps`;
    throw new Stop(
      decisive ? EXIT.aborted : EXIT.couldNotAct,
      `${cause}; an edit is held only once the target has the label baton.dev/trigger`,
    );
  }
  if (decisive && exitCodeOf(decisive.status) !== EXIT.done) return report(terminal, decisive, output);
  if (followed?.spec.change && !(decisive && byAge(decisive, followed) >= 0)) {
    const ended = await session.inspector().release(namespace, followed.metadata.name);
    if (!ended) throw new Stop(EXIT.aborted, `Release ${followed.metadata.name} was deleted, which aborts it`);
    return report(terminal, withDefaultStatus(ended), output);
  }
  if (leaving !== undefined && leaving === last.serving) {
    throw new Stop(
      EXIT.aborted,
      `the change to ${subject} was taken back before it shipped; it runs what it ran before`,
    );
  }
  if (decisive) return report(terminal, decisive, output);
  say(output ? terminal.stderr : terminal.stdout, `${subject} runs what it holds; there is nothing to release.`);
  if (last.kind === "settled" && last.note) say(terminal.stderr, last.note);
  return EXIT.done;
}

function watchTarget(session: Session, target: TargetRef, subject: string, timeout?: number): Promise<Watched> {
  const { terminal, namespace } = session;
  const inspector = session.inspector();
  const progress = openProgress(terminal.stderr, terminal.env);
  const polling = { timeout, hint: `${subject} has no verdict yet.`, warn: progress.note };
  const began = Date.now();
  let followed: Release | undefined;
  let leaving: string | undefined;
  return pollUntil(terminal, polling, async (): Promise<Watched | undefined> => {
    const last = await inspector.standing(namespace, target);
    leaving ??= last.leaving;
    if (last.kind === "settled" || last.kind === "unguarded") return { last, followed, leaving };
    if (last.kind === "unreleased") {
      if (!last.exists) throw new BadInput(`there is no ${subject}; check the name, the namespace and the cluster`);
      if (timeout === undefined && Date.now() - began > CREATION_TIMEOUT) {
        throw new Stop(EXIT.couldNotAct, `no Release of ${subject} has appeared; start one, or see: baton init --help`);
      }
    }
    if (last.kind !== "release") {
      const late = last.kind === "awaiting" && !followed && Date.now() - began > ENGINE_GRACE;
      const advice = late ? ` If it holds an edit, no engine has taken that up. ${START_AN_ENGINE}` : "";
      return void progress.note(`Waiting for a Release of ${subject}.${advice}`);
    }
    const release = withDefaultStatus(last.release);
    progress.show((paint) => resourceView(release, paint), resourceLine(release));
    if (isFinal(release)) return { last, followed, leaving };
    followed = release;
    return undefined;
  }).finally(progress.close);
}
