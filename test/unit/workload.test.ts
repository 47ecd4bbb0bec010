import { setImmediate as settled } from "node:timers/promises";
import { expect, test } from "vitest";
import { Workload } from "../../shared/hosts/worker/workload.ts";

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("a message counts while it is worked on, less while it watches, and not once it has failed", async () => {
  const workload = new Workload();
  const hasRoom = () => Promise.race([workload.below(1).then(() => true), settled(false)]);
  const [read, watched, written] = [gate(), gate(), gate()];
  const handled = workload.during(async () => {
    await read.opened;
    await workload.watching(() => watched.opened);
    await written.opened;
    throw new Error("conflict");
  });
  const outcome = expect(handled).rejects.toThrow("conflict");
  const rooms = [await hasRoom()];
  for (const { open } of [read, watched, written]) {
    open();
    await settled();
    rooms.push(await hasRoom());
  }
  await outcome;
  expect(rooms).toEqual([false, true, false, true]);
});
