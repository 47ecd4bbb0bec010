import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Option } from "commander";
import { concurrencyOfQueue } from "../../infra/aws/concurrency.ts";
import type { Stack } from "../../infra/aws/stack.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import type { Register } from "../command.ts";
import { STACK_FLAGS, stackOf } from "../deploy/stack-options.ts";
import { EXIT, type ExitCode, Stop } from "../exit.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

export const registerDeploy: Register = (program, act) => {
  const options = Object.entries(STACK_FLAGS).map(
    ([name, { value, help }]) => new Option(`--${name} <${value}>`, help),
  );
  const command = program.command("deploy").description("create or update the engine's stack on AWS, from the config");
  for (const option of options) command.addOption(option);
  command.action(
    act((session, given: Record<string, string | undefined>) => {
      const flags = Object.fromEntries(options.map((option) => [option.name(), given[option.attributeName()]]));
      return deploy(session, stackOf(flags, session.config, session.terminal.env));
    }),
  );
};

async function deploy(session: Session, wanted: Stack): Promise<ExitCode> {
  const { terminal } = session;
  // Deployed over a working stage, an empty config would cut off every Release in flight.
  if (Object.keys(wanted.config.clusters ?? {}).length === 0)
    throw new BadInput(
      "the config names no cluster; write clusters: {prod: {eks: {name: prod}}} in baton.config.yaml, or give --config",
    );
  if (session.cluster !== undefined)
    throw new BadInput("a stack serves every cluster of its config; leave out --cluster and --context");
  const stack = await fittedToAccount(session, wanted);
  const [{ runOsls }, { PACKAGE_ROOT }] = await Promise.all([
    import("../deploy/osls.ts"),
    import("../deploy/artifacts.ts"),
  ]);
  const folder = await mkdtemp(join(tmpdir(), "baton-deploy-"));
  try {
    // Only a verbose deploy prints the stack's outputs.
    await runOsls(stack, ["deploy", "--verbose"], { ...terminal, folder });
  } catch (error) {
    if (!terminal.signal.aborted) throw error;
    throw new Stop(EXIT.interrupted, "interrupted. CloudFormation finishes what it has begun; then run this again");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  say(
    terminal.stderr,
    `The templates that let the stack into an EKS cluster are in ${join(PACKAGE_ROOT, "infra/aws/templates")}`,
  );
  return EXIT.done;
}

/** Throws, before anything is created, if the account could not run the stack. */
async function fittedToAccount({ terminal }: Session, wanted: Stack): Promise<Stack> {
  const { callersAccount, freeConcurrency } = await import("../deploy/account.ts");
  const { stage, region } = wanted;
  const account = await callersAccount(region);
  const concurrency = wanted.concurrency ?? (await freeConcurrency(region));
  if (concurrency === undefined)
    say(terminal.stderr, "Note: this service does not tell its Lambda concurrency, so that is not checked.");
  const stack = { ...wanted, concurrency };
  const each = concurrencyOfQueue(stack);
  say(
    terminal.stderr,
    `Deploying baton-${stage} to account ${account} in ${region}; each queue may run ${each} functions at once.`,
  );
  return stack;
}
