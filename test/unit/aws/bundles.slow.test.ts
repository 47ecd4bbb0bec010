import { expect, it } from "vitest";
import { bundle } from "../../../scripts/bundle.ts";
import { STEP_FUNCTIONS } from "../../../shared/contract/functions.ts";

const LAZY = /node_modules\/(yaml|@kubernetes|@aws-sdk\/client-(?!sqs))/;

it.each([...STEP_FUNCTIONS, "sweep"])("%s loads only what every hop needs", async (name) => {
  const { bytes, inputs } = (await bundle(`functions/${name}.ts`)).eager;
  expect(bytes).toBeLessThan(700 * 1024);
  expect(inputs.filter((input) => LAZY.test(input))).toEqual([]);
});

it("steps that read no input load no schema library", async () => {
  for (const name of [...STEP_FUNCTIONS.filter((step) => step !== "claim-deployment"), "sweep"]) {
    const { inputs } = (await bundle(`functions/${name}.ts`)).eager;
    expect(inputs.filter((input) => input.includes("node_modules/zod/"))).toEqual([]);
  }
});
