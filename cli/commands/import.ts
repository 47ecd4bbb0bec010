import { BadInput } from "../../shared/contract/problems.ts";
import { fileOption, type Register, recursiveOption } from "../command.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { convertAll } from "../import/convert.ts";
import { manifestsOf } from "../import/manifests.ts";
import { gapLines, guideLines, manifestText } from "../import/report.ts";
import { readFiles } from "../input/documents.ts";
import { type FileOptions, filesOf } from "../input/filenames.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";

interface Options extends FileOptions {
  readonly partial?: boolean;
}

export const registerImport: Register = (program, act) => {
  program
    .command("import")
    .description("convert Argo Rollouts, Flagger or Kruise Rollouts manifests to ReleasePolicies; needs no cluster")
    .addOption(fileOption("manifests").makeOptionMandatory())
    .addOption(recursiveOption())
    .option("--partial", "print what can be converted, even if some fields cannot")
    .action(act(importFiles));
};

async function importFiles({ terminal, options }: Session, { partial, ...flags }: Options): Promise<ExitCode> {
  const { stdout, stderr } = terminal;
  const files = await readFiles(filesOf(flags));
  const manifests = files.flatMap(({ inputs }) => inputs.flatMap((input) => manifestsOf(input)));
  const imported = convertAll(manifests, options.namespace);
  if (imported.converted.length === 0) {
    throw new BadInput(
      `${flags.filename?.join(", ")}: it holds no Argo or Kruise Rollout and no Flagger Canary; check kind and apiVersion`,
    );
  }
  const gaps = gapLines(imported);
  const text = manifestText(imported);
  if (!text || (gaps.length > 0 && !partial)) {
    const fix = text ? "Change or remove these fields, or pass --partial to get the rest." : "No policy is left.";
    for (const line of [...gaps, `Nothing was printed. ${fix}`]) say(stderr, line);
    return EXIT.badInput;
  }
  stdout.write(text);
  for (const line of [...guideLines(imported), ...gaps]) say(stderr, line);
  if (gaps.length > 0) say(stderr, "A policy that lacks something waits for `baton promote` before it promotes.");
  return EXIT.done;
}
