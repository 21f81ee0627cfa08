import { expect, test } from "vitest";
import { TenantLabels } from "./tenant-labels.ts";

test("the first hundred tenants keep their labels, and the rest share one", () => {
  const labels = new TenantLabels();
  const given = Array.from({ length: 500 }, (_, n) => labels.of(`t${n}`));
  expect([new Set(given).size, labels.of("t99"), labels.of("t100")]).toEqual([101, "t99", "(other)"]);
});
