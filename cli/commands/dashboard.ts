import { once } from "node:events";
import { Option } from "commander";
import { shownUrl } from "../../shared/adapters/queue/shown-url.ts";
import { HOUR, SECOND } from "../../shared/contract/duration.ts";
import { badField, messageOf } from "../../shared/contract/problems.ts";
import { parseDuration, portOption, queueOption, type Register } from "../command.ts";
import { loadAssets } from "../dashboard/assets.ts";
import { board, type Completer } from "../dashboard/board.ts";
import { dashboardClusters } from "../dashboard/clusters.ts";
import { submitCommand } from "../dashboard/commands.ts";
import { keepSeat, newToken, recentSeats, type Seat, seatFolder } from "../dashboard/seats.ts";
import { type Dashboard, serve } from "../dashboard/server.ts";
import { watch } from "../dashboard/watch.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { pasteable } from "../output/suggestions.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

interface Options {
  readonly port?: number;
  readonly newToken?: boolean;
  readonly refresh: number;
  readonly allContexts?: boolean;
  readonly queueUrl?: string;
  readonly direct?: boolean;
}

export const registerDashboard: Register = (program, act) => {
  program
    .command("dashboard")
    .description("serve a page on this machine to watch and steer Releases, until interrupted")
    .addOption(portOption("on 127.0.0.1", "the last dashboard's, or else a free one"))
    .option("--new-token", "shut out the tabs and addresses of the last dashboard")
    .addOption(
      new Option("--refresh <duration>", "between reads of a cluster, while a page is open")
        .argParser(parseDuration)
        .default(2 * SECOND, "2s"),
    )
    .option("--all-contexts", "show every context of the kubeconfig as well")
    .addOption(queueOption())
    .addOption(new Option("--direct", "carry commands out from here, even with a queue").conflicts("queueUrl"))
    .action(act(dashboard));
};

async function dashboard(session: Session, options: Options): Promise<ExitCode> {
  const { env, signal, stdout, stderr } = session.terminal;
  if (options.refresh < SECOND) throw badField("--refresh", "must be at least 1s");
  const queueUrl = options.direct ? undefined : options.queueUrl || env.BATON_QUEUE_URL || undefined;
  const folder = seatFolder(env);
  const serving = await serve(await openDashboard(session, options, queueUrl), await seatsToTry(folder, options));
  const keep = async (): Promise<void> => void (folder && (await keepSeat(folder, serving.seat)));
  await keep().catch((error) => say(stderr, `Warning: open tabs will not survive a restart: ${messageOf(error)}`));
  const renewing = setInterval(() => keep().catch(() => {}), HOUR);
  const delivery = queueUrl ? `go to ${shownUrl(queueUrl)}` : "are carried out directly from here";
  say(stderr, `Commands ${delivery}. Whoever has this address on this machine can give them:`);
  say(stdout, serving.url);
  if (!signal.aborted) await once(signal, "abort");
  clearInterval(renewing);
  await keep().catch(() => {});
  serving.stop();
  return EXIT.done;
}

async function seatsToTry(folder: string | undefined, { port, newToken: renew }: Options): Promise<Seat[]> {
  const recent = (folder ? await recentSeats(folder) : []).filter((seat) => port === undefined || seat.port === port);
  const taken = recent.map((seat) => (renew ? { ...seat, token: newToken() } : seat));
  return [...taken, { port: port ?? 0, token: newToken() }];
}

async function openDashboard(session: Session, options: Options, queueUrl: string | undefined): Promise<Dashboard> {
  const { refresh, allContexts = false } = options;
  const { now } = session.ports;
  const clusters = await dashboardClusters(session, allContexts, queueUrl);
  const watches = clusters.map((connection) =>
    watch(connection, { namespace: session.options.namespace, refresh, now }),
  );
  const complete: Completer = (text, name) =>
    pasteable(session, text, clusters.find((each) => each.name === name)?.cluster);
  return {
    assets: await loadAssets(),
    async board(query) {
      const snapshots = await Promise.all(watches.map((each) => each.look(query)));
      return { ...board(snapshots, query, complete, now()), queueUrl: queueUrl && shownUrl(queueUrl) };
    },
    async submit(input) {
      const outcome = await submitCommand(session, clusters, queueUrl, input);
      for (const each of watches) each.expire();
      return outcome;
    },
  };
}
