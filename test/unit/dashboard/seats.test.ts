import { chmod, readdir, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { keepSeat, newToken, recentSeats } from "../../../cli/dashboard/seats.ts";
import { HOUR } from "../../../shared/contract/duration.ts";
import { scratchFolder } from "../../sandbox/scratch-folder.ts";

test("a token is kept for its owner alone, and is dropped once it is old, exposed or damaged", async () => {
  const scratch = await scratchFolder();
  onTestFinished(scratch.remove);
  const folder = join(scratch.path, "dashboard");
  expect(await recentSeats(folder)).toEqual([]);
  for (const port of [1, 2, 3, 4]) await keepSeat(folder, { port, token: newToken() });
  await keepSeat(folder, { port: 5, token: "" });
  const age = (name: string, hours: number) => utimes(join(folder, name), 0, new Date(Date.now() - hours * HOUR));
  await Promise.all([age("1", 11), age("3", 13), chmod(join(folder, "4"), 0o644)]);

  expect((await recentSeats(folder)).map(({ port }) => port)).toEqual([2, 1]);
  expect(await readdir(folder)).toEqual(["1", "2"]);
  expect((await stat(folder)).mode & 0o777).toBe(0o700);
});
