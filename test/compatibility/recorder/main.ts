// Runs inside the released commit, as ../record.ts arranges, so this folder's imports name that commit's files.
import { campaignStatus } from "../../../shared/contract/campaign-status.ts";
import { QUEUES } from "../../../shared/contract/functions.ts";
import { releaseStatus } from "../../../shared/contract/release-status.ts";
import { type Run, writeRecording } from "../recording.ts";
import { SCENARIOS } from "./scenarios.ts";

const runs: Run[] = [];
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  const run = { name, ...(await scenario()) };
  runs.push(run);
  console.log(`${name}: ${run.snapshots.length} snapshots`);
}
writeRecording(process.argv[2], {
  releaseStages: releaseStatus.shape.stage.options,
  campaignStages: campaignStatus.shape.stage.options,
  queues: QUEUES,
  runs,
});
