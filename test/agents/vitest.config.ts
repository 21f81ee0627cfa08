import { defineConfig } from "vitest/config";

// The first run installs the agents.
export default defineConfig({
  test: { include: ["test/agents/*.test.ts"], testTimeout: 240_000, hookTimeout: 1_800_000 },
});
