import { defineConfig } from "vitest/config";

/** These start a broker or a browser, or install the package. A starved worker would lose its Kafka session. */
const ALONE = ["test/{kafka,browser,install}/**/*.test.ts", "**/kafka*/**/*.spec.ts", "test/formats/kafka.test.ts"];
/** These start the built command many times, or kill processes. */
const COMMAND = [
  "test/e2e/**/*.test.ts",
  "test/docs/{manual,examples-*}.test.ts",
  "packages/workspaces/crashes.spec.ts",
];
const ALL = ["{schemas,packages,services}/**/*.spec.ts", "test/**/*.test.ts"];
/** These download a server, a client or a model, or start three brokers, and have commands of their own. */
const APART = ["**/node_modules/**", "test/{agents,model,jaeger,chaos,interop}/**"];

const FIXED_SEED = ["test/support/fixed-seed.ts"];

export default defineConfig({
  test: {
    // Only a guard against hangs: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    // Most tests wait on a process for part of their time.
    maxWorkers: "150%",
    projects: [
      {
        extends: true,
        test: { name: "quick", setupFiles: FIXED_SEED, include: ALL, exclude: [...COMMAND, ...ALONE, ...APART] },
      },
      { extends: true, test: { name: "command", include: COMMAND, exclude: APART } },
      {
        extends: true,
        test: {
          name: "alone",
          setupFiles: FIXED_SEED,
          include: ALONE,
          exclude: APART,
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
