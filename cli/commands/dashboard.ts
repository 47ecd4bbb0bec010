import { once } from "node:events";
import { Option } from "commander";
import { shownUrl } from "../../shared/adapters/queue/shown-url.ts";
import { SECOND } from "../../shared/contract/duration.ts";
import { badField } from "../../shared/contract/problems.ts";
import { parseDuration, portOption, queueOption, type Register } from "../command.ts";
import { loadAssets } from "../dashboard/assets.ts";
import { board } from "../dashboard/board.ts";
import { dashboardClusters } from "../dashboard/clusters.ts";
import { submitCommand } from "../dashboard/commands.ts";
import { type Dashboard, serve } from "../dashboard/server.ts";
import { watch } from "../dashboard/watch.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

interface Options {
  readonly port?: number;
  readonly refresh: number;
  readonly allContexts?: boolean;
  readonly queueUrl?: string;
  readonly direct?: boolean;
}

export const registerDashboard: Register = (program, act) => {
  program
    .command("dashboard")
    .description("serve a page on this machine to watch and steer Releases, until interrupted")
    .addOption(portOption("on 127.0.0.1"))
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
  const serving = await serve(await openDashboard(session, options, queueUrl), options.port);
  const delivery = queueUrl ? `go to ${shownUrl(queueUrl)}` : "are carried out directly from here";
  say(stderr, `Commands ${delivery}. Whoever has this address on this machine can give them:`);
  say(stdout, serving.url);
  if (!signal.aborted) await once(signal, "abort");
  serving.stop();
  return EXIT.done;
}

async function openDashboard(session: Session, options: Options, queueUrl: string | undefined): Promise<Dashboard> {
  const { refresh, allContexts = false } = options;
  const { now } = session.ports;
  const clusters = dashboardClusters(session, allContexts, queueUrl);
  const watches = clusters.map((connection) =>
    watch(connection, { namespace: session.options.namespace, refresh, now }),
  );
  return {
    assets: await loadAssets(),
    async board(chosen) {
      const snapshots = await Promise.all(watches.map((each) => each.look(chosen)));
      return { ...board(snapshots, chosen, now()), queueUrl: queueUrl && shownUrl(queueUrl) };
    },
    async submit(input) {
      const outcome = await submitCommand(session, clusters, queueUrl, input);
      for (const each of watches) each.expire();
      return outcome;
    },
  };
}
