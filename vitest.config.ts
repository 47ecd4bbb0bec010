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

export default defineConfig({
  test: {
    env,
    // The default leaves one core idle, which on a machine of two is half of it.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      { test: { name: "unit", env, include: ["test/unit/**/*.test.ts"], testTimeout: 60_000 } },
      { test: { name: "simulation", env, include: ["test/simulation/**/*.test.ts"], testTimeout: 120_000 } },
      { test: { name: "compatibility", env, include: ["test/compatibility/**/*.test.ts"], testTimeout: 60_000 } },
      {
        test: {
          name: "e2e",
          env,
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: ["test/e2e/global-setup.ts"],
          // One engine's sweep would take up another file's Releases.
          fileParallelism: false,
          maxConcurrency: 8,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
