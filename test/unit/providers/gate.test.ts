import { expect, it } from "vitest";
import { secretReader } from "../../../shared/adapters/aws/secrets.ts";
import { callGate } from "../../../shared/adapters/providers/gate.ts";
import type { HookConfig } from "../../../shared/contract/config/hooks.ts";
import { SIGNING_SECRET, startHook } from "../../stand-ins/hook.ts";
import type { Answer } from "../../stand-ins/web.ts";
import { forThisTest } from "./open.ts";

const NOW = Math.floor(Date.now() / 1000) * 1000;
const fail = (why: string) => ({ kind: "fail", why: expect.stringContaining(why) });

function call(url: HookConfig["url"], env: NodeJS.ProcessEnv = {}) {
  const hook = { url, signingSecret: { env: "SIGNING" }, headers: { "X-Team": "shop", "Webhook-Id": "mine" } };
  const readSecret = secretReader({ SIGNING: SIGNING_SECRET, ...env }, Date.now);
  return callGate(hook, { release: "wéb" }, "key-1", { readSecret, now: () => NOW });
}

it("sends a body that the Standard Webhooks library verifies", async () => {
  const { url, requests } = await forThisTest(startHook(() => ({ status: 204 })));
  expect(await call(url)).toEqual({ kind: "pass" });
  const headers = { "webhook-id": "key-1", "idempotency-key": "key-1", "x-team": "shop" };
  expect(requests).toMatchObject([{ method: "POST", body: '{"release":"wéb"}', headers }]);
  expect(await call(url, { SIGNING: "another secret" })).toEqual(fail("401"));
  expect(await call(url, { SIGNING: "whsec_" })).toEqual(fail("signing secret is empty"));
});

it.each<[Answer, object]>([
  [{ body: "fine" }, { kind: "pass" }],
  [
    { status: 202, body: { message: "3 of 9" } },
    { kind: "askAgain", why: "3 of 9" },
  ],
  [
    { status: 202, headers: { "retry-after": "45" } },
    { kind: "askAgain", afterSeconds: 45 },
  ],
  [
    { status: 202, headers: { "retry-after": new Date(NOW + 9000).toUTCString() } },
    { kind: "askAgain", afterSeconds: 9 },
  ],
  [{ status: 202, headers: { "retry-after": "-1" } }, { kind: "askAgain" }],
  [{ status: 409, body: { message: "smoke test failed" } }, fail("409: smoke test failed")],
  [{ status: 302, headers: { location: "/" } }, fail("not followed")],
])("understands answer %#", async (answer, expected) => {
  const { url, requests } = await forThisTest(startHook(() => answer));
  expect(await call(url)).toEqual(expected);
  expect(requests).toHaveLength(1);
});

it("hides a token in the URL", async () => {
  const { url } = await forThisTest(startHook(() => ({ status: 404, body: { message: "no T0KEN-123456" } })));
  expect(await call({ env: "URL" }, { URL: `${url}/T0KEN-123456` })).toEqual(fail("no [redacted]"));
  expect(await call(`${url}/?token=T0KEN-123456`)).toEqual(fail("no [redacted]"));
});
