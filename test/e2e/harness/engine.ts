import { ReceiveMessageCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { openSession } from "../../../cli/session.ts";
import { sqsClientFor } from "../../../shared/adapters/queue/sqs-client.ts";
import { startWorker } from "../../../shared/hosts/worker/worker.ts";
import { scratchFile } from "../../fixtures/cli.ts";

export interface DeadLetter {
  readonly body: string;
  readonly reason: string | undefined;
}

/** The whole engine in this process, as `baton dev` starts it, with a sweep every second. */
export async function startTestEngine(
  kubeconfig: string,
  config: object = {},
  env: NodeJS.ProcessEnv = {},
  sweep = 1000,
) {
  const terminal = { env, stdout: process.stdout, stderr: process.stderr, signal: new AbortController().signal };
  const { ports } = await openSession(terminal, { kubeconfig, config: scratchFile("baton.config.yaml", config) });
  if (ports.clusters.names.length === 0) ports.clusters.get();
  const logs: Record<string, unknown>[] = [];
  const log = (level, message, fields) => logs.push({ level, message, ...fields });
  const engine = await startWorker({ ...ports, log }, { env: {}, sweep });
  const client = sqsClientFor(engine.queueUrl, {});
  return {
    ...engine,
    logs,

    async send(request: object | string): Promise<void> {
      const MessageBody = typeof request === "string" ? request : JSON.stringify(request);
      await client.send(new SendMessageCommand({ QueueUrl: engine.queueUrl, MessageBody }));
    },

    /** Reads dead requests without taking them. */
    deadLetters: (() => {
      const seen = new Map<string | undefined, DeadLetter>();
      return async (): Promise<DeadLetter[]> => {
        const { Messages = [] } = await client.send(
          new ReceiveMessageCommand({
            QueueUrl: `${engine.queueUrl}-dlq`,
            MaxNumberOfMessages: 10,
            MessageAttributeNames: ["All"],
            VisibilityTimeout: 600,
          }),
        );
        for (const { MessageId, Body = "", MessageAttributes } of Messages) {
          seen.set(MessageId, { body: Body, reason: MessageAttributes?.reason?.StringValue });
        }
        return [...seen.values()];
      };
    })(),

    async stop(): Promise<void> {
      client.destroy();
      await engine.stop();
    },
  };
}

export type TestEngine = Awaited<ReturnType<typeof startTestEngine>>;
