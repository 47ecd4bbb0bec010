import { expect, it, vi } from "vitest";
import { watch } from "../../../cli/dashboard/watch.ts";
import type { Inspector } from "../../../shared/engine/inspect/inspector.ts";

const release = (name: string, phase: string, archived?: true) => ({
  metadata: { namespace: "shop", name },
  status: { phase, archived, stage: ["Succeeded", "Aborted"].includes(phase) ? "done" : "pause" },
});

const ACTIVE = release("web-v2", "Paused");

function watching(stored = [ACTIVE]) {
  const clock = { time: 1000 };
  const releases = vi.fn(async (): Promise<unknown[]> => stored);
  const recent = vi.fn(async (_namespace?: string, _scope?: string) => ({ releases: [ACTIVE], campaigns: [] }));
  const get = vi.fn(async (): Promise<unknown> => undefined);
  const inspector = { releases, recent, release: get, campaigns: async () => [] } as unknown as Inspector;
  const options = { refresh: 2000, now: () => clock.time };
  const { look, expire } = watch({ name: "prod", cluster: "prod", inspector }, options);
  const namesAfter = async (milliseconds: number): Promise<string[]> => {
    clock.time += milliseconds;
    return (await look()).releases.map(({ metadata, status }) => `${metadata.name} ${status?.phase}`);
  };
  return { clock, releases, recent, get, look, expire, namesAfter };
}

it("reads once for all who look within the refresh time, and not until one does", async () => {
  const { clock, releases, recent, look } = watching();
  expect(releases).toHaveBeenCalledTimes(0);
  await Promise.all([look(), look(), look()]);
  clock.time += 1999;
  await look();
  expect(releases).toHaveBeenCalledTimes(1);
  expect(recent).toHaveBeenCalledTimes(0);
  clock.time += 1;
  await look();
  expect(recent).toHaveBeenCalledTimes(1);
});

it("keeps what a cluster last showed while it fails, and forgets the fault afterwards", async () => {
  const { recent, look, expire } = watching();
  await look();
  recent.mockRejectedValueOnce(new Error("connect ECONNREFUSED"));
  expire();
  expect(await look()).toMatchObject({ releases: [ACTIVE], problem: expect.stringContaining("could not connect") });
  expire();
  expect((await look()).problem).toBeUndefined();
});

it("answers without a cluster that hangs, and does not pile calls on it", async () => {
  const { clock, releases, look } = watching();
  releases.mockReturnValue(new Promise(() => {}));
  expect((await look()).readAt).toBeUndefined();
  clock.time += 60_000;
  await look();
  expect(releases).toHaveBeenCalledTimes(1);
});

it("reads the history every five minutes and after a break, and keeps showing it in between", async () => {
  const { releases, namesAfter } = watching([release("web-v1", "Succeeded", true), ACTIVE]);
  for (let looks = 0; looks < 150; looks++)
    expect(await namesAfter(2000)).toEqual(["web-v1 Succeeded", "web-v2 Paused"]);
  expect(releases).toHaveBeenCalledTimes(1);
  await namesAfter(2000);
  expect(releases).toHaveBeenCalledTimes(2);
  await namesAfter(40_000);
  expect(releases).toHaveBeenCalledTimes(3);
});

it.for([
  [release("api-v2", "Aborted", true), ["api-v2 Aborted", "web-v2 Paused"]],
  [undefined, ["web-v2 Paused"]],
] as const)("asks once what became of an active Release that is no longer listed: %j", async ([fate, shown]) => {
  const { get, namesAfter } = watching([release("api-v2", "Aborting"), ACTIVE]);
  get.mockResolvedValue(fate);
  await namesAfter(0);
  expect([await namesAfter(2000), await namesAfter(2000)]).toEqual([shown, shown]);
  expect(get.mock.calls).toEqual([["shop", "api-v2"]]);
});

it.for([
  [true, "unarchived"],
  [undefined, "unfinished"],
] as const)("of a long history with archived %s, lists only the %s", async ([archived, scope]) => {
  const { recent, namesAfter } = watching(
    Array.from({ length: 500 }, (_, n) => release(`v${n}`, "Succeeded", archived)),
  );
  await namesAfter(0);
  expect(await namesAfter(2000)).toHaveLength(501);
  expect(recent.mock.calls).toEqual([[undefined, scope]]);
});

it("no longer calls a cluster live once a read has hung for a while", async () => {
  const { clock, recent, look } = watching();
  expect((await look()).slow).toBe(false);
  recent.mockReturnValue(new Promise(() => {}));
  clock.time += 11_000;
  expect(await look()).toMatchObject({ releases: [ACTIVE], slow: true });
});
