// Only a real API server quotes the live object in its errors.
import { expect } from "vitest";
import { inspectHandler } from "../../shared/engine/inspect/inspect.ts";
import { canary } from "../fixtures/workloads.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const variables = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ name: `KEY_${index}`, value: `hunter-${index}` }));

test("the refusal of a request that is not JSON quotes none of it", async ({ shop }) => {
  await shop.engine.send(`{"namespace": "${shop.namespace}", "env": [{"name": "KEY", "value": hunter}]}`);
  expect(await shop.refusal()).toBe("the request is not JSON: Unexpected token 'h'");
});

test.for([
  ["a variable that is text", 1, { containers: [{ name: "app", env: ["KEY"] }] }],
  ["a container that is text", 1, { containers: ["app"] }],
  ["the same in a template too long to be quoted whole", 60, { containers: ["app"] }],
  ["a variable with no name", 1, { containers: [{ name: "app", env: [{ value: "hunter-new" }] }] }],
  ["a misspelt field", 1, { containers: [{ name: "app", env: [{ name: "KEY", vaule: "hunter-new" }] }] }],
] as const)("the refusal of a patch with %s quotes no value", async ([, count, spec], { shop }) => {
  await shop.deploy({ replicas: 1, pod: { containers: [{ name: "app", image: "web:1", env: variables(count) }] } });
  const release = { namespace: shop.namespace, name: "v2", spec: canary([], { change: { patch: { spec } } }) };
  const reply = await inspectHandler(shop.engine.ports)({ ask: "plan", ...release });
  expect(reply).not.toHaveProperty("answer");
  expect(JSON.stringify(reply)).not.toContain("hunter");
  await shop.start("v2", release.spec);
  expect(await shop.refusal()).toMatch(/^spec.change.patch: the API server refuses it/);
  expect(JSON.stringify(shop.engine.logs)).not.toContain("hunter");
});
