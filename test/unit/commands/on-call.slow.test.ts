// What the terminal tells someone who is paged: what is active, what is in trouble, and what no engine carries.
import { expect, onTestFinished, test, vi } from "vitest";
import { MINUTE } from "../../../shared/contract/duration.ts";
import { runBaton } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";

const rowsOf = (stdout: string) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => line.split(/ {3,}/));

test("list --active leaves out what has ended, puts trouble first, and says what each waits for", async () => {
  const shop = await modelShop({});
  const releases = [
    ["done", "2", [], /./],
    ["timer", "2", [{ pause: { duration: "90m" } }], /Waiting until/],
    ["held", "2", holdAt(20), /until promoted/],
    ["crashing", "crash", holdAt(20), /CrashLoopBackOff/],
    ["typo", "missing", holdAt(20), /ImagePull/],
    ["huge", "unschedulable", holdAt(20), /Unschedulable/],
  ] as const;
  for (const [name, tag, steps, message] of releases) {
    await shop.deploy({ name });
    await shop.start(name, canary([...steps], { target: { name }, change: { images: { app: `web:${tag}` } } }));
    await shop.until(name, (status) => message.test(status.message));
  }
  await shop.ends("done", "Succeeded");
  const expected = [
    ["NAME", "NOTE"],
    ["crashing", "crash loop"],
    ["typo", "cannot pull image"],
    ["huge", "unschedulable"],
    ["held", "needs promote"],
    ["timer", "1h left"],
  ];
  expect(rowsOf((await shop.baton("list", "--active")).stdout).map((row) => [row[0], row.at(-1)])).toEqual(expected);
  const everywhere = await shop.baton("list", "--active", "--all-clusters");
  expect(rowsOf(everywhere.stdout).map((row) => [row[2], row.at(-1)])).toEqual(expected);
  expect((await shop.baton("status", "crashing")).stdout).toMatch(/Phase +Progressing: crash loop/);
  expect((await runBaton(["list", "--active", "-n", "default"], shop.env())).stderr).toMatch(/No active Releases/);
});

test("status, list and wait say that no engine carries a Release, for how long, and what to run", async () => {
  const shop = await modelShop();
  await shop.baton("run", "-f", shop.releaseFile("v1", canary([])));
  const file = shop.releaseFile("v2", canary(holdAt(20), { change: { images: { app: "web:3" } } }));
  expect((await shop.baton("run", "-f", file, "--timeout", "2")).code).toBe(4);
  expect(await shop.baton("status", "web")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("write deploy/web"),
  });
  expect((await shop.baton("status", "v2")).stdout).not.toMatch(/no engine/i);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 125 * MINUTE, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const warning = /No engine has looked at this Release for 2h, .* baton serve/;
  expect((await shop.baton("status", "v2")).stdout).toMatch(warning);
  expect((await shop.baton("status", "v2", "-o", "json")).stderr).toMatch(warning);
  for (const name of ["v2", "deploy/web"])
    expect(await shop.baton("wait", name, "--timeout", "1")).toMatchObject({
      code: 4,
      stderr: expect.stringMatching(warning),
    });
  const { stdout, stderr } = await shop.baton("list");
  expect(stdout).toMatch(/^v1 .*Succeeded.* 2h\nv2 .*no engine for 2h/m);
  expect(stderr).toMatch(/No engine carries 1 of these.*baton serve/);
});
