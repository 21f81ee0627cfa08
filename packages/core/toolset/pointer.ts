import { isJsonObject, type Json, own, parseJson } from "../../../schemas/json.ts";

export function follow(value: Json | undefined, pointer: string): Json | undefined {
  // A command's result is text, even when it printed JSON.
  let reached = pointer !== "" && typeof value === "string" ? parseJson(value) : value;
  for (const token of pointer.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    if (Array.isArray(reached)) reached = /^\d+$/.test(key) ? reached[Number(key)] : undefined;
    else reached = isJsonObject(reached) ? own(reached, key) : undefined;
  }
  return reached;
}
