// Builds the artifacts and the CloudFormation template into .serverless/, with no network and no credentials.

import { join } from "node:path";
import { runOsls } from "../cli/deploy/osls.ts";
import { ROOT } from "./bundle.ts";
import { runScript } from "./run-script.ts";
import { stackFrom } from "./stack-options.ts";

await runScript(async () => {
  const stack = await stackFrom(process.argv.slice(2));
  await runOsls(stack, ["package", "--package", join(ROOT, ".serverless")], { folder: join(ROOT, ".build/aws") });
});
