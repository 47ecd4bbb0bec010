import { expect } from "vitest";
import { testWithEngine } from "../e2e/harness/test.ts";
import { canary, deployment, holdAt, service } from "../fixtures/workloads.ts";

const test = testWithEngine();

const times = (count, image) => Array(count).fill(image);

test("a START takes a Deployment through its steps, promotes it and leaves no trace", async ({ shop }) => {
  await shop.deploy();
  await shop.start("v2", canary([...holdAt(20), ...holdAt(100), { pause: { duration: 1 } }]));

  expect((await shop.paused("v2", 1)).weight).toEqual({ requested: 20, actual: 20 });
  await shop.comesToServe([...times(4, "web:1"), "web:2"]);
  expect(await shop.image()).toBe("web:1");

  await shop.command("PROMOTE", "v2");
  expect((await shop.paused("v2", 3)).weight).toEqual({ requested: 100, actual: 100 });
  expect(await shop.served()).toEqual(times(4, "web:2"));

  await shop.command("PROMOTE", "v2");
  const { conditions } = await shop.ends("v2", "Succeeded");
  expect(conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "True" }));
  expect(await shop.image()).toBe("web:2");
  await shop.expectNoTrace();
  await shop.apply(deployment({ image: "web:3" }));
  await shop.apply(service());
});
