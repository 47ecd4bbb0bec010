import { createHash, createHmac } from "node:crypto";
import { expect, it } from "vitest";
import { type Received, startWeb } from "../../stand-ins/web.ts";
import { AWS_KEYS, error, forThisTest, noData, open, value, WINDOW } from "./open.ts";

const ONE = { status: "success", data: { resultType: "vector", result: [{ metric: {}, value: [1, "1"] }] } };

async function ask(settings: object, body: object = ONE) {
  const { url, requests } = await forThisTest(startWeb(() => ({ body })));
  const provider = await open({ prometheus: { url: `${url}/workspaces/ws-1/`, ...settings } }, { SECRET: "s3cret\n" });
  return { reading: await provider.read('sum(up{job="a b"})', WINDOW), request: requests[0] as Received };
}

/** Signature Version 4 as AWS documents it, over the request as it arrived. */
function expectedSignature({ method, path, headers, body }: Received, names: string, scope: string): string {
  const hash = (text: string) => createHash("sha256").update(text).digest("hex");
  const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, "", lines.join(""), names, hash(body)].join("\n");
  const toSign = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical)].join("\n");
  let key: Buffer = Buffer.from(`AWS4${AWS_KEYS.secretAccessKey}`);
  for (const part of [...scope.split("/"), toSign]) key = createHmac("sha256", key).update(part).digest();
  return key.toString("hex");
}

it.each([
  [{ bearer: { env: "SECRET" } }, "Bearer s3cret"],
  [{ basic: { username: "me", password: { env: "SECRET" } } }, `Basic ${btoa("me:s3cret")}`],
])("authenticates with %j", async (auth, authorization) => {
  const { reading, request } = await ask({ auth, headers: { "X-Scope-OrgID": "shop" } });
  expect(reading).toEqual(value(1));
  expect(request).toMatchObject({
    path: "/workspaces/ws-1/api/v1/query",
    headers: { authorization, "x-scope-orgid": "shop" },
  });
});

it("signs for Amazon Managed Prometheus", async () => {
  const { reading, request } = await ask({ auth: { sigv4: { region: "us-west-2" } } });
  const form = /^AWS4-HMAC-SHA256 Credential=AKIDTEST\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, scope = "", names = "", signature] = form.exec(request.headers.authorization ?? "") ?? [];
  expect(reading).toEqual(value(1));
  expect(scope).toMatch(/^\d{8}\/us-west-2\/aps\/aws4_request$/);
  expect(names.split(";")).toEqual(expect.arrayContaining(["host", "x-amz-security-token"]));
  expect(signature).toBe(expectedSignature(request, names, scope));
});

it.each([
  [{ ...ONE, warnings: ["a store is down"] }, noData("a store is down")],
  [{ ...ONE, isPartial: true }, noData("partial")],
  [{ ...ONE, infos: ["might not be a counter"] }, value(1)],
  [{ ...ONE, data: { resultType: "vector", result: [{ histogram: [1, {}] }] } }, error("histogram_quantile")],
  [{ healthy: true }, error("not a Prometheus result")],
])("reads %j", async (body, reading) => {
  expect((await ask({}, body)).reading).toEqual(reading);
});

it("passes over a PromQL info, but not a warning beside it", async () => {
  const info = "PromQL info: metric might not be a counter";
  expect((await ask({}, { ...ONE, warnings: [info] })).reading).toEqual(value(1));
  expect((await ask({}, { ...ONE, warnings: [info, "a store is down"] })).reading).toEqual(noData("a store is down"));
});

it("reads a 429 as a request to wait", async () => {
  const { url } = await forThisTest(startWeb(() => ({ status: 429, headers: { "retry-after": "7" } })));
  expect(await (await open({ prometheus: { url } })).read("up", WINDOW)).toMatchObject({
    kind: "throttled",
    afterSeconds: 7,
  });
});
