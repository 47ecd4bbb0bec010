import { openProvider } from "../../../shared/adapters/providers/index.ts";
import type { ProviderAccess } from "../../../shared/adapters/providers/provider.ts";
import { formatDuration, MINUTE } from "../../../shared/contract/duration.ts";
import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import { METRIC_NAMESPACE } from "../../../shared/hosts/lambda/metrics.ts";
import { type Heartbeat, readHeartbeat } from "../../../shared/hosts/worker/heartbeat.ts";
import type { Installation, Stack } from "../../installation.ts";
import { type CheckResult, describeError, failed, failedUnlessDenied, ok } from "./finding.ts";

/** As long as the alarm on a silent sweep waits. */
const WINDOW = 5 * MINUTE;

const RESTART = "see the log of baton dev, or start it again";

export function checkSweep(installation: Installation, access: ProviderAccess, now: Instant): Promise<CheckResult> {
  const { sqs, queueUrlPrefix, stack } = installation;
  if (stack) return checkMetric(stack, access, now);
  return readHeartbeat(sqs, `${queueUrlPrefix}requests`).then(
    (heartbeat) => judgeHeartbeat(heartbeat, now),
    (error) => failedUnlessDenied(describeError(error), RESTART),
  );
}

function judgeHeartbeat(heartbeat: Heartbeat | undefined, now: Instant): CheckResult {
  if (!heartbeat) return failed("no sweep has finished", RESTART);
  const age = now - heartbeat.at;
  const detail = `the last one ended ${formatDuration(age)} ago, and one is due every ${formatDuration(heartbeat.interval)}`;
  return age <= heartbeat.interval + MINUTE ? ok(detail) : failed(detail, RESTART);
}

async function checkMetric({ name, stage, region }: Stack, access: ProviderAccess, now: Instant): Promise<CheckResult> {
  const cloudWatch = await openProvider({ cloudwatch: { region, offset: 0 } }, access);
  const query = `METRIC(${METRIC_NAMESPACE}, Sweeps, Sum, Stage=${stage})`;
  const reading = await cloudWatch.read(query, { from: now - WINDOW, to: now });
  if (reading.kind === "error") return failedUnlessDenied(reading.why, "check the network path to CloudWatch");
  const lately = `in the last ${formatDuration(WINDOW)}`;
  if (reading.kind === "value") return ok(`${reading.value} finished ${lately}`);
  return failed(
    `CloudWatch has counted none ${lately}`,
    `check that the timer is on, and see: aws logs tail /aws/lambda/${name}-sweep --region ${region}`,
  );
}
