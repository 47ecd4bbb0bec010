import { devNull } from "node:os";
import { expect, onTestFinished, test, vi } from "vitest";
import { openSession } from "../../../cli/session.ts";
import { inspectHandler } from "../../../shared/engine/inspect/inspect.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { holdAt } from "../../fixtures/workloads.ts";
import { startWeb } from "../../stand-ins/web.ts";
import { inProd, openStage } from "./stage.ts";

test("with IAM but no kubeconfig, the dashboard shows the stack's clusters, a whole Release, and aborts it", async () => {
  const stage = await openStage();
  onTestFinished(stage.close);
  const { queueUrl } = await stage.engine();
  const patch = { spec: { containers: [{ name: "app", env: [{ name: "PASSWORD", value: "hunter2hunter2" }] }] } };
  await stage.start(queueUrl, "web", holdAt(20), { change: { images: { app: "web:crash" }, patch } });

  // The SDK's calls reach the real inspect handler and the engine's queue.
  const inspect = inspectHandler((await openSession({ env: stage.env } as never, {})).ports);
  const aws = await startWeb(async ({ path, body }) => {
    if (path.endsWith("/invocations")) return { body: await inspect(JSON.parse(body)) };
    const headers = { "content-type": "application/x-amz-json-1.0", "x-amz-target": "AmazonSQS.SendMessage" };
    const forwarded = JSON.stringify({ ...JSON.parse(body), QueueUrl: queueUrl });
    return { body: await (await fetch(new URL(queueUrl).origin, { method: "POST", headers, body: forwarded })).text() };
  });
  vi.stubEnv("AWS_ENDPOINT_URL", aws.url);
  onTestFinished(() => aws.stop().then(() => void vi.unstubAllEnvs()));
  const { board, detail, order } = await stage.dashboard(["--remote"], {
    KUBECONFIG: devNull,
    BATON_CONFIG: devNull,
    BATON_QUEUE_URL: "https://sqs.eu-west-1.amazonaws.com/123456789012/baton-prod-requests",
  });

  const address = inProd("web-v2");
  const listed = await eventually(board, ({ summaries }) => summaries[0]?.group === "trouble");
  expect(listed.clusters.map(({ name }) => name)).toEqual(["prod", "staging"]);
  expect(listed.summaries).toMatchObject([
    { address, images: ["web:crash"], keywords: ["web:1"], concerns: [{ label: "crash loop" }] },
  ]);
  const whole = await eventually(
    () => board(address),
    (seen) => seen.detail?.history.length,
  );
  expect(whole.detail).toMatchObject({
    changes: [{ field: "app", from: "web:1", to: "web:crash" }, { field: "spec.containers[app].env" }],
    steps: [{ state: "current" }, { state: "ahead" }, { state: "ahead" }],
  });
  expect(JSON.stringify(whole)).not.toContain("hunter2");

  expect((await order({ ...address, action: "ABORT", reason: "crashes" })).result).toMatch(/applied|sent/);
  expect((await detail(address, "Aborted")).message).toContain("Aborted by on-call: crashes");
});
