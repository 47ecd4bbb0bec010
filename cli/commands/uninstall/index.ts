import { installManifests } from "../../../infra/kubernetes/install.ts";
import { describeObject, findInstalled, listIfServed } from "../../../infra/kubernetes/installed.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import type { KubeObject } from "../../../shared/core/kubernetes/objects.ts";
import { describeTarget, type StoredRelease } from "../../../shared/core/model/release.ts";
import type { Cluster } from "../../../shared/engine/ports.ts";
import { disarmAll, listArmed } from "../../../shared/engine/sweep/triggers.ts";
import { type Register, timeoutOption } from "../../command.ts";
import { EXIT, type ExitCode, Stop } from "../../exit.ts";
import { stackOf } from "../../installation.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { pollUntil } from "../follow/poll.ts";
import { aborter, checkAbortable } from "./aborting.ts";
import { inFlight } from "./in-flight.ts";
import { clearMarks, markedObjects } from "./marks.ts";
import { remains } from "./remains.ts";

interface Options {
  readonly abort?: boolean;
  readonly dryRun?: boolean;
  readonly timeout?: number;
}

export const registerUninstall: Register = (program, act) => {
  program
    .command("uninstall")
    .description("hand everything back, and remove Baton and its history from the whole cluster")
    .option("--abort", "first abort the Releases and Campaigns in flight, from here")
    .option("--dry-run", "only show what would be done")
    .addOption(timeoutOption())
    .action(act(uninstall));
};

async function uninstall(session: Session, options: Options): Promise<ExitCode> {
  const { stdout, env } = session.terminal;
  if (session.options.namespace) {
    throw new Stop(
      EXIT.badInput,
      "uninstall acts on the whole cluster; to give up a namespace: baton install --namespaces",
    );
  }
  // The CRDs go from every namespace, whichever of them the config allows.
  const cluster = { ...session.ports.clusters.get(), namespaces: undefined };
  const installed = await findInstalled(cluster.kube, installManifests({ mutatingApi: "v1" }));
  const history = await listIfServed<StoredRelease>(cluster.kube, KINDS.Release);
  const armed = await listArmed(cluster);
  const marked = await markedObjects(cluster);
  const { campaigns, releases } = await inFlight(cluster.kube);
  const active = [...campaigns, ...releases];
  if (!options.abort) checkFree(active);
  for (const campaign of campaigns) checkAbortable(session, cluster, campaign);
  if (options.dryRun) {
    printEach(session, active, "would be aborted");
    printEach(session, [...marked, ...armed], "would be handed back");
    printEach(session, installed, "would be removed");
  } else await remove(session, cluster, installed, options);
  if (installed.length === 0) say(stdout, `Baton is not installed in ${cluster.name}.`);
  const touched = new Set([...history.map(describeTarget), ...[...marked, ...armed].map(describeObject)]);
  const left = await remains(cluster.kube, touched, stackOf(env.BATON_QUEUE_URL));
  say(stdout, "", options.dryRun ? "Would be left:" : "Left:", ...left.map((line) => `  ${line}`));
  return EXIT.done;
}

function checkFree(active: readonly KubeObject[]): void {
  if (active.length === 0) return;
  const lines = active.map((each) => `  ${describeObject(each)}`);
  const fix = "Wait for them, or add --abort.";
  throw new Stop(EXIT.couldNotAct, ["nothing was changed, since these are in flight:", ...lines, fix].join("\n"));
}

/** The guard and the engine's rights go last, when nothing is left that needs them. */
async function remove(
  session: Session,
  cluster: Cluster,
  installed: readonly KubeObject[],
  { abort, timeout }: Options,
): Promise<void> {
  const { kube } = cluster;
  const { terminal, ports } = session;
  const until = (done: () => Promise<boolean>): Promise<true> => {
    const hint = "Run this again to go on; baton list -A shows what it waits for.";
    const polling = { timeout, hint, interval: 200, warn: (text: string) => say(terminal.stderr, text) };
    return pollUntil(terminal, polling, async () => (await done()) || undefined);
  };
  const discard = async (objects: readonly KubeObject[]): Promise<void> => {
    for (const each of objects)
      await kube.delete({ ...each, metadata: { ...each.metadata, resourceVersion: undefined } });
  };
  const abortAll = aborter(session, cluster);
  if (abort) await until(abortAll);
  const definitions = installed.filter(({ kind }) => kind === KINDS.CustomResourceDefinition.kind);
  await discard(definitions);
  // Whatever began a moment ago is deleted with its CRD, and holds it back until it has been carried out.
  await until(async () => {
    await abortAll();
    return (await findInstalled(kube, installManifests(), [KINDS.CustomResourceDefinition])).length === 0;
  });
  const leftovers = await markedObjects(cluster);
  await until(() => clearMarks(ports, cluster));
  printEach(session, [...leftovers, ...(await disarmAll(ports, cluster))], "handed back");
  await discard(installed.filter((each) => !definitions.includes(each)));
  printEach(session, installed, "removed");
}

function printEach({ terminal }: Session, objects: readonly KubeObject[], what: string): void {
  say(terminal.stdout, ...new Set(objects.map((each) => `${describeObject(each)} ${what}`)));
}
