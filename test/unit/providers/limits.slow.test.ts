// What the HTTP client promises for every provider, seen through one of them.
import { gzipSync } from "node:zlib";
import { expect, it, onTestFinished, vi } from "vitest";
import { openProvider } from "../../../shared/adapters/providers/index.ts";
import { type Answer, type Received, startWeb } from "../../stand-ins/web.ts";
import { error, forThisTest, open, WINDOW } from "./open.ts";

const TOKEN = 'tok/en+"0123456789abcdef';

async function read(answer: (request: Received) => Answer | Promise<Answer>, env: NodeJS.ProcessEnv = { TOKEN }) {
  const { url } = await forThisTest(startWeb(answer));
  return (await open({ web: { url, auth: { bearer: { env: "TOKEN" } } } }, env)).read("", WINDOW);
}

it("follows no redirect", async () => {
  const elsewhere = await forThisTest(startWeb(() => ({ body: 1 })));
  expect(await read(() => ({ status: 307, headers: { location: elsewhere.url } }))).toEqual(error("not followed"));
  expect(elsewhere.requests).toEqual([]);
});

it("caps a reply by its unpacked size", async () => {
  const body = gzipSync(`${" ".repeat(2 << 20)}1`);
  expect(await read(() => ({ headers: { "content-encoding": "gzip" }, body }))).toEqual(error("larger than 1 MiB"));
});

it("gives up on a server that never answers", async () => {
  expect(await read(() => new Promise(() => {}))).toEqual(error("no answer within 8 s"));
});

it("counts the wait for a secret towards the time-out", async () => {
  const { url } = await forThisTest(startWeb(() => ({ body: 1 })));
  const access = { readSecret: () => new Promise<string>(() => {}), aws: {} };
  const provider = await openProvider({ web: { url, auth: { bearer: { env: "TOKEN" } } } }, access);
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const reading = provider.read("", WINDOW);
  await vi.advanceTimersByTimeAsync(8000);
  expect(await reading).toEqual(error("no answer within 8 s"));
});

it("names a refused connection", async () => {
  const { url, stop } = await startWeb(() => ({}));
  await stop();
  expect(await (await open({ web: { url } })).read("", WINDOW)).toEqual(error("ECONNREFUSED"));
});

it("names a secret that is missing", async () => {
  expect(await read(() => ({ body: 1 }), {})).toEqual(error("TOKEN is not set"));
});

it.each([TOKEN, TOKEN.slice(0, 12), encodeURIComponent(TOKEN), btoa(TOKEN), JSON.stringify(TOKEN).slice(1, -1)])(
  "hides a credential that is echoed as %s",
  async (echo) => {
    expect(await read(() => ({ status: 401, body: { error: `bad <${echo}>` } }))).toEqual(error("bad <[redacted]>"));
  },
);

it("hides a credential that no header can hold", async () => {
  const reading = await read(() => ({ body: 1 }), { TOKEN: "first-line\nsecond-line" });
  expect(reading.kind).toBe("error");
  expect(JSON.stringify(reading)).not.toMatch(/first|second/);
});

it("keeps a server's explanation to one short line", async () => {
  const reading = await read(() => ({ status: 500, body: { error: "line\n".repeat(9999) } }));
  expect(reading).toEqual({ kind: "error", why: expect.stringMatching(/^.{399}…$/) });
});
