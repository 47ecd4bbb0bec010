import { listIfServed } from "../../infra/kubernetes/installed.ts";
import type { KubeClient } from "../../shared/adapters/kube/client.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import { suggest } from "../../shared/contract/suggest.ts";
import { KINDS, type Kind } from "../../shared/core/kubernetes/kinds.ts";
import { OWNER_LABEL } from "../../shared/core/kubernetes/names.ts";
import { nameOf, type Service } from "../../shared/core/kubernetes/objects.ts";
import type { Target } from "../../shared/core/model/observed.ts";
import { backendsOfService, reaches } from "../../shared/core/model/router.ts";
import { draftPolicy, metricSourcesOf } from "../../shared/core/policy/init.ts";
import type { Policy } from "../../shared/core/policy/policy.ts";
import { driverOf } from "../../shared/core/targets/index.ts";
import { findTelemetry } from "../../shared/engine/inspect/telemetry.ts";
import { checkNamespace } from "../../shared/engine/namespaces.ts";
import { listRoutes, withNeighbours } from "../../shared/engine/observe/routes.ts";
import { outputOption, type Register } from "../command.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { parseSubject } from "../input/subject.ts";
import { type Format, printData } from "../output/data.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

interface Options {
  readonly trigger?: boolean;
  readonly output?: Format;
}

/** Leaves out the canaries of a Release in flight. */
const WITHOUT_CANARIES = `!${OWNER_LABEL}`;

export const registerInit: Register = (program, act) => {
  program
    .command("init")
    .description("print a ReleasePolicy for a workload, from what the cluster has; changes nothing")
    .argument("<target>", "deploy/NAME, sts/NAME or ds/NAME")
    .option("--trigger", "hold every edit of its template, and release it")
    .addOption(outputOption())
    .action(act(init));
};

async function init({ terminal, namespace, ports }: Session, text: string, options: Options): Promise<ExitCode> {
  const subject = parseSubject(text);
  const { name } = subject;
  if (subject.kind !== "Target" || !driverOf({ spec: subject }).pods)
    throw new BadInput(`init takes a workload; write deploy/${name}`);
  const driver = driverOf({ spec: subject });
  const trigger = options.trigger ? "onTemplateChange" : undefined;
  if (trigger && !driver.trigger)
    throw new BadInput(
      `--trigger: an edit of a ${driver.kind.kind} cannot be held; leave it out, and release with --image`,
    );
  const cluster = ports.clusters.get();
  checkNamespace(cluster, namespace, "--namespace");
  const { kube } = cluster;
  const [target, services, routes, policies] = await Promise.all([
    findTarget(kube, driver.kind, namespace, name),
    kube.list<Service>(KINDS.Service, { namespace, labels: WITHOUT_CANARIES }),
    listRoutes(cluster, namespace),
    listIfServed<Policy>(kube, KINDS.ReleasePolicy, { namespace }),
  ]);
  const leading = routes.filter((route) =>
    services.some(({ metadata }) => reaches(route, backendsOfService(namespace, metadata.name))),
  );
  const read = await Promise.all(leading.map((route) => withNeighbours(kube, route, namespace, [])));
  const found = { target, services, routes: read };
  const { spec, notes } = draftPolicy(found, await findTelemetry(ports, cluster, metricSourcesOf(found)));
  const existing = policies.find((each) => each.spec.target.name === name && driverOf(each) === driver);
  const { apiVersion, kind } = KINDS.ReleasePolicy;
  // A target may have only one policy, so the new one takes the name of the old.
  const metadata = { name: existing?.metadata.name ?? name, namespace };
  printData(terminal.stdout, options.output ?? "yaml", { apiVersion, kind, metadata, spec: { trigger, ...spec } });
  const replaced = existing ? [`It has the ReleasePolicy ${metadata.name} already, which this would replace.`] : [];
  say(terminal.stderr, `About ${nameOf(target)}:`, ...[...replaced, ...notes].map((note) => `  ${note}`));
  return EXIT.done;
}

async function findTarget(kube: KubeClient, kind: Kind, namespace: string, name: string): Promise<Target> {
  const all = await kube.list<Target>(kind, { namespace, labels: WITHOUT_CANARIES });
  const names = all.map(({ metadata }) => metadata.name);
  const found = all[names.indexOf(name)];
  if (found) return found;
  const hint = names.length > 0 ? suggest(name, names) : "check the namespace and the cluster";
  throw new BadInput(`there is no ${kind.kind} ${namespace}/${name}; ${hint}`);
}
