import { kept } from "../../../packages/core/kept.ts";
import type { BackendRuns } from "../../../packages/sdk/backends/backend.ts";
import { own } from "../../../schemas/json.ts";
import type { RunEntry, UsageTotal } from "../../../schemas/types.ts";
import type { GlobalOptions } from "../action.ts";
import { print, printJson, table } from "../output.ts";

interface Sum {
  /** Null for the runs that lack the key. */
  readonly value: string | null;
  runs: number;
  inputTokens: number;
  outputTokens: number;
  /** Null where a price is unknown. */
  cost: number | null;
}

const usageOf = async (runs: BackendRuns, { id, usage }: RunEntry): Promise<UsageTotal> =>
  usage ?? (await runs.summary(id)).usage;

function add(sum: Sum, usage: UsageTotal, { inherited }: RunEntry): void {
  const inputTokens = usage.inputTokens - (inherited?.inputTokens ?? 0);
  sum.runs++;
  sum.inputTokens += inputTokens;
  sum.outputTokens += usage.outputTokens - (inherited?.outputTokens ?? 0);
  if (inputTokens === 0 || sum.cost === null) return;
  sum.cost = usage.cost === null ? null : Number((sum.cost + usage.cost - (inherited?.cost ?? 0)).toPrecision(12));
}

/** A fork counts without what its parent had spent. */
export async function printSums(
  runs: BackendRuns,
  entries: readonly RunEntry[],
  key: string,
  { json }: GlobalOptions,
): Promise<void> {
  const byValue = new Map<string | null, Sum>();
  for (const entry of entries) {
    const value = own(entry.context ?? {}, key) ?? null;
    const sum = kept(byValue, value, () => ({ value, runs: 0, inputTokens: 0, outputTokens: 0, cost: 0 }));
    add(sum, await usageOf(runs, entry), entry);
  }
  const sums = [...byValue.values()].sort((a, b) => b.inputTokens + b.outputTokens - a.inputTokens - a.outputTokens);
  if (json) return printJson(sums);
  const rows = sums.map(({ value, runs, inputTokens, outputTokens, cost }) => [
    value ?? "(none)",
    runs,
    inputTokens,
    outputTokens,
    cost === null ? "unknown" : `$${cost.toFixed(4)}`,
  ]);
  print(table([[key.toUpperCase(), "RUNS", "TOKENS IN", "TOKENS OUT", "COST"], ...rows]));
}
