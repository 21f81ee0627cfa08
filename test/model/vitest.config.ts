import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/model/*.test.ts"],
    reporters: ["verbose"],
    // The first set-up downloads two programs and a model, and the model then runs on the CPU.
    testTimeout: 15 * 60_000,
    hookTimeout: 30 * 60_000,
  },
});
