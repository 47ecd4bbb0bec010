import { once } from "node:events";
import { Option } from "commander";
import { unarchivedReleases } from "../../shared/adapters/kube/releases.ts";
import { MINUTE, SECOND } from "../../shared/contract/duration.ts";
import { jsonLog } from "../../shared/engine/log.ts";
import { everywhere } from "../../shared/engine/namespaces.ts";
import { startWorker, type WorkerOptions } from "../../shared/hosts/worker/worker.ts";
import { parseDuration, portOption, type Register } from "../command.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

export const registerDev: Register = (program, act) => {
  program
    .command("dev")
    .description("run the whole engine here, until interrupted")
    .addOption(portOption("for the embedded queues"))
    .addOption(new Option("--sweep <duration>", "between sweeps").argParser(parseDuration).default(MINUTE, "60s"))
    .addOption(
      new Option("--sqs-endpoint <url>", "use this SQS service in place of the embedded one").conflicts("port"),
    )
    .option("--queue-prefix <text>", "what the queues' names start with", "baton-")
    .option("--all-contexts", "sweep every context of the kubeconfig, not only those that requests have named")
    .action(act(dev));
};

async function dev(
  { terminal, ports }: Session,
  options: Omit<WorkerOptions, "env"> & { allContexts?: boolean },
): Promise<ExitCode> {
  const { env, signal } = terminal;
  const { clusters } = ports;
  if (options.allContexts) for (const name of clusters.all) clusters.get(name);
  // With only a kubeconfig there is one cluster to serve, so it is better to fail now than with every message.
  if (clusters.names.length === 0) {
    const cluster = clusters.get();
    await everywhere(cluster, (namespace) => unarchivedReleases(cluster.kube, namespace));
  }
  const log = jsonLog((line) => terminal.stderr.write(line), env.BATON_LOG_LEVEL);
  const engine = await startWorker(
    { ...ports, log },
    { ...options, env, sweep: Math.max(SECOND, options.sweep ?? MINUTE) },
  );
  say(terminal.stdout, `BATON_QUEUE_URL=${engine.queueUrl}`);
  if (!signal.aborted) await once(signal, "abort");
  await engine.stop();
  return EXIT.done;
}
