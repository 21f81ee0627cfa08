import { defineConfig } from "vitest/config";

export default defineConfig({
  // Only a guard against hangs: each test installs every dependency and builds, and then removes it all.
  test: { include: ["test/install/*.test.ts"], testTimeout: 900_000, hookTimeout: 300_000 },
});
