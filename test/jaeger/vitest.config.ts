import { defineConfig } from "vitest/config";

// The first run builds Jaeger.
export default defineConfig({
  test: { include: ["test/jaeger/*.test.ts"], testTimeout: 240_000, hookTimeout: 3_600_000 },
});
