import { expect } from "vitest";
import type { Shop } from "../../e2e/harness/shop.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";

export function to(image: string, steps: object[] = [], more: object = {}) {
  return canary(steps, { change: { images: { app: image } }, ...more });
}

/** Releases `web:N` as `vN` from the command line, and gives its file. */
export async function ship(shop: Shop, version: number): Promise<string> {
  const file = shop.releaseFile(`v${version}`, to(`web:${version}`));
  const { code, stderr } = await shop.baton("run", "-f", file);
  expect(code, stderr).toBe(0);
  return file;
}

/** Has the engine take `v2` to a pause at step 1. */
export async function hold(shop: Shop, steps: object[] = holdAt(50)): Promise<void> {
  await shop.start("v2", to("web:2", steps));
  await shop.paused("v2");
}

/** Edits the container as kubectl does. */
export function edit(shop: Shop, container: object, spec: object = {}): Promise<unknown> {
  const template = { spec: { containers: [{ name: "app", ...container }] } };
  return shop
    .get("Deployment", "web")
    .then((web) => shop.kube.patch(web, "strategic", { spec: { ...spec, template } }));
}
