import type { SQSClient } from "@aws-sdk/client-sqs";
import { shownUrl } from "../shared/adapters/queue/shown-url.ts";
import { sqsClientFor } from "../shared/adapters/queue/sqs-client.ts";
import { BadInput } from "../shared/contract/problems.ts";
import { isStackQueue } from "./remote-inspector.ts";

export interface Stack {
  readonly name: string;
  readonly stage: string;
  readonly region: string;
}

/** All that the URL of the requests queue tells about the engine behind it. */
export interface Installation {
  readonly sqs: SQSClient;
  readonly queueUrlPrefix: string;
  /** Without a stack, the engine is `baton dev`. */
  readonly stack?: Stack;
}

export async function withInstallation<T>(
  queueUrl: string,
  env: NodeJS.ProcessEnv,
  use: (installation: Installation) => Promise<T>,
): Promise<T> {
  const sqs = sqsClientFor(queueUrl, env);
  try {
    return await use({ sqs, queueUrlPrefix: prefixOf(queueUrl), stack: stackOf(queueUrl) });
  } finally {
    sqs.destroy();
  }
}

export function stackOf(queueUrl: string | undefined): Stack | undefined {
  if (!isStackQueue(queueUrl)) return undefined;
  const [, region, stage] = /\/\/sqs\.([^.]+)\..*\/baton-([a-z0-9]+)-requests$/.exec(queueUrl) ?? [];
  return region && stage ? { name: `baton-${stage}`, stage, region } : undefined;
}

function prefixOf(queueUrl: string): string {
  if (queueUrl.endsWith("requests")) return queueUrl.slice(0, -"requests".length);
  throw new BadInput(`"${shownUrl(queueUrl)}" is not Baton's requests queue; give the URL that ends in "requests"`);
}
