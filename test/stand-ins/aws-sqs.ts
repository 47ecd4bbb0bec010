import { SQSClient } from "@aws-sdk/client-sqs";
import { startEmbeddedSqs } from "../../shared/hosts/worker/embedded-sqs.ts";
import { createQueues } from "../../shared/hosts/worker/queues.ts";
import type { Service } from "./aws.ts";

export interface SqsStandIn {
  readonly client: SQSClient;
  readonly urlPrefix: string;
  /** Takes the URLs that the queues would have in AWS. */
  readonly service: Service;
  stop(): Promise<void>;
}

/** An installation's queues, in fauxqs. */
export async function startSqs(namePrefix: string): Promise<SqsStandIn> {
  const { endpoint, plainUrl, stop } = await startEmbeddedSqs();
  const client = new SQSClient({ endpoint, region: "us-east-1", useQueueUrlAsEndpoint: false });
  const urlPrefix = plainUrl(await createQueues(client, namePrefix));
  return {
    client,
    urlPrefix,
    async service({ target, body }) {
      const input = JSON.parse(body);
      const [, region, account, name = ""] =
        /^https:\/\/sqs\.(.+)\.amazonaws\.com\/(\d+)\/(.+)$/.exec(input.QueueUrl) ?? [];
      const reply = await fetch(endpoint, {
        method: "POST",
        headers: { "content-type": "application/x-amz-json-1.0", "x-amz-target": `AmazonSQS.${target}` },
        body: JSON.stringify({ ...input, QueueUrl: urlPrefix.replace(namePrefix, name) }),
      });
      // IAM has no batch actions: the single one covers both.
      const call = {
        action: `sqs:${target.replace(/Batch$/, "")}`,
        resource: `arn:aws:sqs:${region}:${account}:${name}`,
      };
      return { ...call, status: reply.status, body: await reply.text() };
    },
    async stop() {
      client.destroy();
      await stop();
    },
  };
}
