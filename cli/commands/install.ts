import { Option } from "commander";
import { MUTATING_VERSIONS } from "../../infra/kubernetes/admission.ts";
import { type InstallOptions, install, installManifests } from "../../infra/kubernetes/install.ts";
import { describeObject } from "../../infra/kubernetes/installed.ts";
import { DEFAULT_GROUP } from "../../infra/kubernetes/rbac.ts";
import { dnsLabel } from "../../shared/contract/fields.ts";
import { parse } from "../../shared/contract/parse.ts";
import type { Register } from "../command.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { toYaml } from "../output/data.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

export const registerInstall: Register = (program, act) => {
  program
    .command("install")
    .description("apply the CRDs, RBAC and admission policies; nothing runs in the cluster")
    .option("--dry-run", "print them instead")
    .option("--group <name>", "the Kubernetes group that the engine is in", DEFAULT_GROUP)
    .option("--namespaces <a,b>", "give rights on workloads in these namespaces only", (text, earlier: string[] = []) =>
      earlier.concat(text.split(",").map((name) => parse(dnsLabel, name.trim(), ["--namespaces"]))),
    )
    .addOption(
      new Option(
        "--mutating-api <version>",
        "of the MutatingAdmissionPolicy for triggers (default: what the cluster serves; none in a dry run)",
      ).choices(MUTATING_VERSIONS),
    )
    .action(act(installCommand));
};

async function installCommand(
  { terminal, ports, config }: Session,
  flags: InstallOptions & { dryRun?: boolean },
): Promise<ExitCode> {
  const options = { ...flags, providers: config.providers };
  if (options.dryRun) {
    terminal.stdout.write(installManifests(options).map(toYaml).join("---\n"));
    return EXIT.done;
  }
  const applied = await install(ports.clusters.get().kube, options);
  say(terminal.stdout, ...applied.map((each) => `${describeObject(each)} applied`));
  return EXIT.done;
}
