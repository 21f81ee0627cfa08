import { defineConfig } from "vitest/config";

/** These start a broker, a browser or a terminal, kill processes, install the package, or run the command at length. */
const SLOW = [
  "test/{kafka,browser,install}/**/*.test.ts",
  "**/kafka*/**/*.spec.ts",
  "test/formats/kafka.test.ts",
  "test/e2e/{recovery,terminal,tracing,debugging,playbooks,notes-example,isolated-files,hosted-models}.test.ts",
  "packages/workspaces/crashes.spec.ts",
];
const ALL = ["{schemas,packages,services}/**/*.spec.ts", "test/**/*.test.ts"];
/** These download a server or a model, and have commands of their own. */
const APART = ["**/node_modules/**", "test/{model,jaeger}/**"];

export default defineConfig({
  test: {
    // Only a guard against hangs: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    // Most tests wait on a process for part of their time.
    maxWorkers: "150%",
    projects: [
      { extends: true, test: { name: "quick", include: ALL, exclude: [...SLOW, ...APART] } },
      // A starved worker would lose its Kafka session, so these go one file at a time.
      {
        extends: true,
        test: { name: "slow", include: SLOW, exclude: APART, maxWorkers: 1, sequence: { groupOrder: 1 } },
      },
    ],
  },
});
