import { expect, onTestFinished, test, vi } from "vitest";
import { remoteInspector } from "../../../cli/remote-inspector.ts";
import { inspectHandler } from "../../../shared/engine/inspect/inspect.ts";
import { canary, releaseDocument } from "../../fixtures/workloads.ts";
import { startWeb } from "../../stand-ins/web.ts";

const LAMBDA_REPLY_LIMIT = 6 * 1024 * 1024;

test("a list of more than Lambda's 6 MB comes whole, also if it changes between two pages", async () => {
  const annotations = { note: "x".repeat(100_000) };
  const names = Array.from({ length: 90 }, (_, index) => `v${String(index).padStart(2, "0")}`);
  const stored = names.map((name) => ({
    ...releaseDocument(name, canary([])),
    metadata: { namespace: "shop", name, annotations },
  }));
  let present = stored;
  const kube = { list: async ({ kind }) => (kind === "Release" ? present : []) };
  const inspect = inspectHandler({ clusters: { get: () => ({ kube }) }, now: Date.now } as never);
  const sizes: number[] = [];
  const aws = await startWeb(async ({ body }) => {
    const reply = JSON.stringify(await inspect(JSON.parse(body)));
    sizes.push(reply.length);
    present = stored.slice(1);
    return { body: reply };
  });
  vi.stubEnv("AWS_ENDPOINT_URL", aws.url);
  onTestFinished(() => aws.stop().then(() => void vi.unstubAllEnvs()));
  const remote = remoteInspector("https://sqs.eu-west-1.amazonaws.com/123456789012/baton-requests", undefined);
  const namesOf = (releases) => releases.map(({ metadata }) => metadata.name);

  expect(namesOf(await remote.releases())).toEqual(names);
  expect(namesOf((await remote.recent(undefined, "unfinished")).releases)).toEqual(names.slice(1));
  expect(namesOf(await remote.releases("shop", { name: "web" }))).toEqual(names.slice(1));
  expect(sizes).toHaveLength(9);
  expect(Math.max(...sizes)).toBeLessThan(LAMBDA_REPLY_LIMIT);
});
