import { defineConfig } from "vitest/config";

// The first run installs the clients.
export default defineConfig({
  test: { include: ["test/interop/*.test.ts"], testTimeout: 240_000, hookTimeout: 900_000 },
});
