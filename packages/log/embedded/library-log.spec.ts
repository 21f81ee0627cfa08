import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { libraryLogContract } from "../../playbooks/library-log.fixture.ts";
import { EmbeddedLibraryLog } from "./library-log.ts";

libraryLogContract(async () => {
  const data = mkdtempSync(join(tmpdir(), "artel-library-"));
  onTestFinished(() => rmSync(data, { recursive: true, force: true }));
  return () => new EmbeddedLibraryLog(data);
});
