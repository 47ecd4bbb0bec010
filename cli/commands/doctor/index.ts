import { DEFAULT_GROUP } from "../../../infra/kubernetes/rbac.ts";
import { outputOption, queueOption, type Register } from "../../command.ts";
import { EXIT, type ExitCode } from "../../exit.ts";
import { type Format, printResult } from "../../output/data.ts";
import { table } from "../../output/table.ts";
import type { Paint, Style } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { type CheckOptions, runChecks } from "./examine.ts";
import type { Finding } from "./finding.ts";

const STYLES: Readonly<Record<Finding["result"], Style>> = { ok: "green", skipped: "yellow", failed: "red" };

export const registerDoctor: Register = (program, act) => {
  program
    .command("doctor")
    .description("check the queues, the sweep, the clusters and the providers; changes nothing")
    .addOption(queueOption())
    .option("--group <name>", "the Kubernetes group that the engine is in", DEFAULT_GROUP)
    .addOption(outputOption())
    .action(act(doctor));
};

async function doctor(session: Session, options: CheckOptions & { output?: Format }): Promise<ExitCode> {
  const findings = await runChecks(session, options);
  printResult(session.terminal, findings, (paint) => findingsView(findings, paint), options.output);
  return findings.some(({ result }) => result === "failed") ? EXIT.couldNotAct : EXIT.done;
}

function findingsView(findings: readonly Finding[], paint: Paint): string[] {
  const rows = findings.flatMap((finding) => [
    [paint(finding.result, STYLES[finding.result]), paint(finding.check), paint(finding.detail)],
    ...(finding.result === "failed" ? [["", "", paint(`Fix: ${finding.fix}`, "bold")]] : []),
  ]);
  const counts = Object.keys(STYLES).map(
    (each) => `${findings.filter(({ result }) => result === each).length} ${each}`,
  );
  return [...table(rows), "", counts.join(", ")];
}
