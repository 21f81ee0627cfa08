/**
 * A language model of the Vercel AI SDK, version 5, 6 or 7 (specification v2, v3 or v4). Only its shape is relied on, so
 * the `ai` package need not be installed.
 *
 * @example
 * const team = defineTeam({ name: "notes", model: anthropic("claude-sonnet-5-6"), lead: "writer", roles });
 */
export interface SuppliedModel {
  readonly specificationVersion: "v2" | "v3" | "v4";
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<{ readonly stream: object }>;
}

export function isSuppliedModel(value: unknown): value is SuppliedModel {
  if (typeof value !== "object" || value === null) return false;
  const { specificationVersion, provider, modelId, doStream } = value as Partial<SuppliedModel>;
  return (
    (specificationVersion === "v2" || specificationVersion === "v3" || specificationVersion === "v4") &&
    typeof provider === "string" &&
    typeof modelId === "string" &&
    typeof doStream === "function"
  );
}
