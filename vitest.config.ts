import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{schemas,packages,services}/**/*.spec.ts", "test/**/*.test.ts"],
    // These install, download or call a real model, and have commands of their own.
    exclude: ["**/node_modules/**", "test/install/**", "test/model/**", "test/jaeger/**"],
    // Only a guard against hangs: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
