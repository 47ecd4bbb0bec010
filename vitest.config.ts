import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Nothing under test may look for real AWS credentials.
const env = {
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  SLS_TELEMETRY_DISABLED: "1",
};

const SLOW = "test/unit/**/*.slow.test.ts";

const inMemory = (name: string, testTimeout: number) => ({
  test: { name, env, include: [`test/${name}/**/*.test.ts`], exclude: [SLOW], testTimeout },
});

const onControlPlane = (name: string) => ({
  test: {
    name,
    env,
    include: [`test/${name}/**/*.test.ts`],
    globalSetup: ["test/e2e/global-setup.ts"],
    // One engine's sweep would take up another file's Releases.
    fileParallelism: false,
    maxConcurrency: 8,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

export default defineConfig({
  test: {
    env,
    // The default leaves one core idle, which on a machine of two is half of it.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      inMemory("unit", 60_000),
      inMemory("simulation", 120_000),
      inMemory("compatibility", 60_000),
      onControlPlane("smoke"),
      { test: { name: "slow", env, include: [SLOW], testTimeout: 120_000 } },
      onControlPlane("e2e"),
    ],
  },
});
