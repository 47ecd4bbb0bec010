import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { scratchFile } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, deployment, holdAt, releaseDocument } from "../../fixtures/workloads.ts";

function release(name: string, target = "web", image = `web:${name}`, more: object = {}, steps: object[] = []) {
  return releaseDocument(
    name,
    canary(steps, { target: { name: target }, change: { images: { app: image } }, ...more }),
  );
}

const textOf = (...documents: object[]) => documents.map((each) => stringify(each)).join("---\n");
const file = (...documents: object[]) => scratchFile("release.yaml", textOf(...documents));
const flags = (...documents: object[]) => documents.flatMap((each) => ["-f", file(each)]);
const planned = (stdout: string) => [...stdout.matchAll(/^Release \S+\/(\S+) of/gm)].map(([, name]) => name);

async function twoWorkloads(config?: object) {
  const shop = await modelShop(config);
  await shop.deploy({ name: "api", replicas: 1 });
  return shop;
}

describe("plan", () => {
  test("takes repeated flags, folders and several Releases in a file, in order and once each", async () => {
    const shop = await modelShop();
    const folder = dirname(scratchFile("2.yaml", textOf(release("d"), deployment(), release("c"))));
    const policy = { apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name: "web" } };
    writeFileSync(join(folder, "1.json"), JSON.stringify(release("e")));
    writeFileSync(join(folder, "policy.yml"), textOf(policy));
    mkdirSync(join(folder, "more"));
    writeFileSync(join(folder, "more", "3.yaml"), textOf(release("b")));
    const args = ["plan", ...flags(release("f")), "-f", folder, ...flags(release("a"), release("f"))];
    const { code, stdout, stderr } = await shop.baton(...args);
    expect([code, planned(stdout)]).toEqual([0, ["f", "e", "d", "c", "a"]]);
    expect(stderr).toContain("policy.yml (1) are not applied");
    expect(planned((await shop.baton(...args, "-R")).stdout)).toEqual(["f", "e", "d", "c", "b", "a"]);
  });

  test.each(["json", "yaml"])("-o %s prints one List, and one failure hides no other plan", async (format) => {
    const shop = await modelShop();
    const args = flags(release("a"), release("b", "none"), release("c"));
    const { code, stdout, stderr } = await shop.baton("plan", ...args, "-o", format);
    expect(code).toBe(2);
    expect(stderr).toContain(`${args[3]}:7: spec.target.name: `);
    const list = format === "json" ? JSON.parse(stdout) : parse(stdout);
    expect(list).toMatchObject({
      kind: "List",
      items: [{ release: `${shop.namespace}/a` }, { release: `${shop.namespace}/c` }],
    });
  });

  test("refuses what would leave a Release unread", async () => {
    const shop = await modelShop();
    for (const [args, cause] of [
      [["-f", dirname(scratchFile("notes.txt", ""))], "the folder has no .yaml"],
      [["-f", "/nonexistent.yaml"], "there is no such file"],
      [["-f", ""], "empty name"],
      [["-f", "-", "-f", "-"], "given twice"],
      [flags({ ...release("b"), apiVersion: "baton.io/v1" }), ":1: apiVersion: "],
      [flags({ ...release("b"), kind: "Relase" }), ":2: kind: "],
    ] as const) {
      const outcome = await shop.baton("plan", ...flags(release("a")), ...args);
      expect(outcome).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
    }
  });
});

describe("run", () => {
  test("carries out each in turn, and succeeds again when it is repeated", async () => {
    const shop = await twoWorkloads();
    const args = ["run", ...flags(release("v2"), release("api-v2", "api"), release("v3")), "-o", "json"];
    const { code, stdout, stderr } = await shop.baton(...args);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout).items.map(({ metadata, status }) => `${metadata.name} ${status.phase}`)).toEqual([
      "v2 Succeeded",
      "api-v2 Succeeded",
      "v3 Succeeded",
    ]);
    expect(await shop.baton(...args)).toMatchObject({ code: 0, stderr: expect.stringContaining("v3 has followed it") });
    expect([await shop.image(), await shop.image("api")]).toEqual(["web:v3", "web:api-v2"]);
  });

  test("does not pass over a new Release that sorts before an old one", async () => {
    const shop = await modelShop();
    await shop.baton("run", ...flags(release("v9")));
    await shop.baton("run", ...flags(release("v10"), release("v9")));
    expect(await shop.image()).toBe("web:v10");
  });

  test("stops at an abort, exits 3, and names what it did not start", async () => {
    const shop = await twoWorkloads();
    const bad = release("v2", "web", "web:crash", { progressDeadline: 2 }, [{ setWeight: 20 }]);
    const { code, stderr } = await shop.baton("run", ...flags(bad, release("api-v2", "api")));
    expect(code).toBe(3);
    expect(stderr).toContain(`Not started: Release ${shop.namespace}/api-v2`);
    expect(await shop.get("Release", "api-v2")).toBeUndefined();
  });

  test("on a time-out aborts the Release in flight, and starts no other", async () => {
    const shop = await twoWorkloads();
    const args = flags(release("v2", "web", "web:2", {}, holdAt(20)), release("api-v2", "api"));
    expect((await shop.baton("run", ...args, "--timeout", "2", "--abort-on-timeout")).code).toBe(4);
    expect((await shop.list("Release")).map(({ status }) => status.phase)).toEqual(["Aborted"]);
  });
});

describe.each([["run"], ["start", "--wait"]])("%s starts nothing", (...command) => {
  test.each([
    ["a misspelt field", release("b", "api", "api:2", { drian: 0 }), "spec.drian: unknown field"],
    ["a target that does not exist", release("b", "none"), "does not exist"],
    ["the first one's name", release("a", "api"), "is given twice, and differs"],
  ])("if the last Release has %s", async (_, last, cause) => {
    const shop = await twoWorkloads({});
    const outcome = await shop.baton(...command, "-f", file(release("a"), last));
    expect(outcome).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
    expect(await shop.list("Release")).toEqual([]);
  });
});

test.each([[[]], [["--wait"]]])("start %j sends every Release, also under one --id", async (more) => {
  const shop = await twoWorkloads({});
  const args = flags(release("v2"), release("api-v2", "api"));
  const { code, stdout } = await shop.baton("start", ...args, "--id", "build-7", ...more);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^.*v2.*\n.*api-v2.*\n$/)]);
  await shop.ends("v2", "Succeeded");
  await shop.ends("api-v2", "Succeeded");
});

test("of two Releases that start sends for one target, the later ships", async () => {
  const shop = await modelShop({});
  await shop.baton("start", ...flags(release("v2", "web", "web:2", {}, holdAt(20)), release("v3")));
  await shop.ends("v3", "Succeeded");
  expect(await shop.image()).toBe("web:v3");
});

test("two images for one container are refused", async () => {
  const outcome = await (await modelShop()).baton("plan", "deploy/web", "--image", "app=web:2", "--image", "app=web:3");
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining("one container two images") });
});
