// Deploys the stack to moto, an imitation of AWS on loopback, and checks what it made.
// `npm run test:moto -- [BATON [CONFIG]]` does so with an installed `baton` command, and with another config.

import { deepEqual } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { ListQueuesCommand, SQSClient } from "@aws-sdk/client-sqs";
import { deadLetterQueue, FUNCTIONS, QUEUES } from "../shared/contract/functions.ts";
import { startDaemon } from "../test/sandbox/daemon.ts";
import { freePort } from "../test/sandbox/ports.ts";
import { condaProgram } from "../test/sandbox/programs.ts";
import { scratchFolder } from "../test/sandbox/scratch-folder.ts";
import { ROOT } from "./bundle.ts";
import { runScript } from "./run-script.ts";

const REGION = "us-east-1";
const DUMMY = { accessKeyId: "test", secretAccessKey: "test" };

await runScript(async () => {
  // moto validates a template with cfn-lint.
  const program = await condaProgram("moto_server", ["moto", "cfn-lint"]);
  const [folder, port] = [await scratchFolder(), await freePort()];
  const endpoint = `http://127.0.0.1:${port}`;
  const moto = startDaemon(program, ["--host", "127.0.0.1", "--port", String(port)], join(folder.path, "moto.log"));
  try {
    await moto.until(async () => (await fetch(`${endpoint}/moto-api/`)).ok);
    deploy(endpoint, folder.path);
    await check(endpoint);
    await lintTemplates(endpoint);
    console.log(
      `moto has ${FUNCTIONS.length} functions, and ${QUEUES.length} queues with mappings and dead-letter queues.`,
    );
  } finally {
    await moto.stop();
    await folder.remove();
  }
});

function deploy(endpoint: string, folder: string): void {
  const [installed, config = join(ROOT, "baton.config.example.yaml")] = process.argv.slice(2);
  const baton = installed ? [resolve(installed)] : ["--import", import.meta.resolve("tsx"), join(ROOT, "cli/main.ts")];
  // Nothing is inherited, so that no profile or endpoint of the caller's can lead this to a real account.
  const env = {
    HOME: folder,
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: DUMMY.accessKeyId,
    AWS_SECRET_ACCESS_KEY: DUMMY.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const args = ["deploy", "--stage", "moto", "--region", REGION, "--config", resolve(config)];
  execFileSync(process.execPath, [...baton, ...args], { cwd: folder, env, stdio: "inherit" });
}

async function check(endpoint: string): Promise<void> {
  const names = (addresses: readonly string[]): string[] =>
    addresses.map((each) => each.replace(/.*baton-moto-/, "")).sort();
  const lambda = async (path: string, list: string, field: string): Promise<string[]> => {
    const reply = await fetch(`${endpoint}/2015-03-31/${path}`, { headers: addressedTo("lambda") });
    const body = (await reply.json()) as Record<string, Record<string, string>[]>;
    return names((body[list] ?? []).map((item) => item[field] ?? ""));
  };
  const sqs = new SQSClient({ endpoint, region: REGION, credentials: DUMMY });
  const { QueueUrls = [] } = await sqs.send(new ListQueuesCommand());
  deepEqual(names(QueueUrls), names(QUEUES.flatMap((queue) => [queue, deadLetterQueue(queue)])));
  deepEqual(await lambda("functions/", "Functions", "FunctionName"), names(FUNCTIONS.map(({ name }) => name)));
  deepEqual(await lambda("event-source-mappings/", "EventSourceMappings", "EventSourceArn"), names(QUEUES));
}

async function lintTemplates(endpoint: string): Promise<void> {
  const folder = join(ROOT, "infra/aws/templates");
  for (const name of await readdir(folder)) {
    const TemplateBody = await readFile(join(folder, name), "utf8");
    const body = new URLSearchParams({ Action: "ValidateTemplate", Version: "2010-05-15", TemplateBody });
    const reply = await fetch(endpoint, { method: "POST", headers: addressedTo("cloudformation"), body });
    if (!reply.ok) throw new Error(`${name} is not a valid template: ${await reply.text()}`);
  }
}

/** moto tells services apart by the scope of the credential, and checks no signature. */
function addressedTo(service: string): Record<string, string> {
  return { authorization: `AWS4-HMAC-SHA256 Credential=test/20260101/${REGION}/${service}/aws4_request` };
}
