import { secretReader } from "../../adapters/aws/secrets.ts";
import { configuredClusters } from "../../adapters/clusters/configured.ts";
import { sqsQueues } from "../../adapters/queue/sqs.ts";
import { configuredPorts } from "../../engine/configured-ports.ts";
import type { QueuedPorts } from "../../engine/ports.ts";
import { type Installation, readInstallation } from "./installation.ts";

/** Call it as the function loads, so that connections and credentials outlast an invocation. */
export function lambdaPorts(installation: Installation = readInstallation()): QueuedPorts {
  const { config, clusterRoleArn, sqs, queueUrlPrefix, log } = installation;
  const now = Date.now;
  const readSecret = secretReader(process.env, now);
  const clusters = configuredClusters(config, {
    readSecret,
    roleArn: clusterRoleArn,
    sessionName: process.env.AWS_LAMBDA_FUNCTION_NAME,
    now,
  });
  return { clusters, queues: sqsQueues(sqs, queueUrlPrefix), ...configuredPorts(config, readSecret, now), now, log };
}
