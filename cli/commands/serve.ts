import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { InvalidArgumentError, Option } from "commander";
import { badField } from "../../shared/contract/problems.ts";
import { suggest } from "../../shared/contract/suggest.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { jsonLog } from "../../shared/engine/log.ts";
import { everywhere } from "../../shared/engine/namespaces.ts";
import type { Clusters } from "../../shared/engine/ports.ts";
import type { Address } from "../../shared/hosts/serve/endpoints.ts";
import type { Register } from "../command.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import type { Session } from "../session.ts";

interface Options {
  readonly listen: Address;
  readonly queueUrl?: string;
  readonly allContexts?: boolean;
}

const DEFAULT_ADDRESS = "127.0.0.1:8080";

export const registerServe: Register = (program, act) => {
  program
    .command("serve")
    .description("run the engine as a long-lived process, for one cluster or all of the config's")
    .addOption(
      new Option("--listen <host:port>", "for /healthz, /readyz and /metrics; :PORT is every address")
        .argParser(parseAddress)
        .default(parseAddress(DEFAULT_ADDRESS), DEFAULT_ADDRESS),
    )
    // Never from BATON_QUEUE_URL, which may be set to send to a stack whose requests this would then take.
    .option("--queue-url <url>", "also take requests from this SQS queue")
    .option("--all-contexts", "also serve every context of the kubeconfig")
    .action(act(serve));
};

function parseAddress(text: string): Address {
  const [, bracketed, host = bracketed ?? "", port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(text) ?? [];
  if (port !== undefined && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new InvalidArgumentError("Write HOST:PORT, such as 127.0.0.1:8080, or :8080 for every address.");
}

async function serve(session: Session, { allContexts, ...options }: Options): Promise<ExitCode> {
  const { env, signal, stderr } = session.terminal;
  const clusters = servedClusters(session, allContexts);
  // With one cluster there is nothing to do without it. A fleet's engine starts with whichever of its clusters answer.
  if (clusters.names.length === 1) {
    const cluster = clusters.get();
    await everywhere(cluster, (namespace) => cluster.kube.list(KINDS.Release, { namespace, most: 1 }));
  }
  // V8 sizes its heap by the machine. On a large one, it would keep over 100 MiB for garbage alone.
  for (const flag of ["--semi-space-growth-factor=1", "--heap-growing-percent=50"]) setFlagsFromString(flag);
  const log = jsonLog((line) => stderr.write(line), env.BATON_LOG_LEVEL);
  const { startServing } = await import("../../shared/hosts/serve/serve.ts");
  const serving = await startServing({ ...session.ports, clusters, log }, { ...options, env });
  log("info", "Serving", { clusters: clusters.names.join(), host: options.listen.host, port: serving.port });
  if (!signal.aborted) await once(signal, "abort");
  log("info", "Stopping");
  await serving.stop();
  return EXIT.done;
}

/** The cluster that is chosen, or else the config's, or else the current context. No request reaches any other. */
function servedClusters({ cluster, config, options, ports: { clusters } }: Session, allContexts = false): Clusters {
  if (options.namespace !== undefined)
    throw badField(
      "--namespace",
      "serve takes every namespace; to narrow it, give the cluster `namespaces` in the config",
    );
  if (allContexts && cluster !== undefined)
    throw badField("--all-contexts", "does not go with --cluster or --context; give one");
  // A context that the config has a name for is that cluster, and must not be served twice.
  const aliased = Object.values(config.clusters ?? {}).map(({ context }) => context);
  const all = clusters.all.filter((name) => clusters.names.includes(name) || !aliased.includes(name));
  const listed = allContexts ? all : cluster === undefined ? clusters.names : [];
  const names = listed.length > 0 ? listed : [clusters.get().name];
  return {
    names,
    get(name) {
      if (name === undefined || names.includes(name)) return clusters.get(name);
      throw badField("cluster", `"${name}" is not served here; ${suggest(name, names)}`);
    },
  };
}
