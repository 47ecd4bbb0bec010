import { expect, it } from "vitest";
import { startWeb } from "../../stand-ins/web.ts";
import { error, forThisTest, noData, open, value, WINDOW } from "./open.ts";

const DOCUMENT = { ok: true, down: false, "a/b~": [4, "2.5"], none: null, nan: "NaN", name: "private" };

async function start(body: unknown = DOCUMENT) {
  const { url, requests } = await forThisTest(startWeb(() => ({ body })));
  return { provider: await open({ web: { url: `${url}/checks` } }), requests };
}

it.each([
  ["#/ok", value(1)],
  ["#/down", value(0)],
  ['#/name == "private"', value(1)],
  ['#/name == "priv"', value(0)],
  ['#/none == "null"', noData("nothing at #/none")],
  ["#/a~1b~0/0", value(4)],
  ["#/a~1b~0/1", value(2.5)],
  ["#/none", noData("nothing at #/none")],
  ["#/constructor", noData("nothing at")],
  ["#/nan", noData("not finite")],
  ["#/name", { kind: "error", why: "#/name is not a number or a boolean; point at one" }],
  ["#ok", error("must start with a slash")],
])("reads %s", async (query, reading) => {
  expect(await (await start()).provider.read(query, WINDOW)).toEqual(reading);
});

it("asks under the base URL, with variables kept in their place", async () => {
  const { provider, requests } = await start(7);
  const name = provider.escape("a/b&c#d");
  for (const query of [`/web/${name}?cluster=${name}`, "?x=../y"]) {
    expect(await provider.read(query, WINDOW)).toEqual(value(7));
  }
  expect(requests.map(({ path }) => path)).toEqual([
    "/checks/web/a%2Fb%26c%23d?cluster=a%2Fb%26c%23d",
    "/checks?x=../y",
  ]);
});

it.each(["..", "a/../../b", "%2e%2E/b", "..%2fb", "%252e%252e/b", "..\\b", "..;/b", ".\t./b", "//127.0.0.1/b"])(
  "refuses to leave the base URL by %j",
  async (query) => {
    const { provider, requests } = await start();
    expect(await provider.read(query, WINDOW)).toEqual(error("must be a path under"));
    expect(requests).toEqual([]);
  },
);

it("tells a page from JSON", async () => {
  expect(await (await start("<html>")).provider.read("", WINDOW)).toEqual(error("did not answer with JSON"));
});
