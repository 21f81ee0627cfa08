import { isJsonObject, type Json, type JsonObject, own } from "../../../schemas/json.ts";
import type { ToolOf } from "../../../schemas/tool.ts";
import { asText } from "../../core/text.ts";

const PLACEHOLDER = /\{([^{}]+)\}/g;

/**
 * A declared command with the call's arguments in place. Braces around anything but the name of a parameter are text,
 * as in `awk '{print}'`. A value is never searched for placeholders, and never split.
 */
export function fillArgv({ command, parameters }: ToolOf<"command">, args: JsonObject): string[] {
  const declared = isJsonObject(parameters.properties) ? parameters.properties : {};
  const declaresAny = Object.keys(declared).length > 0;
  const isParameter = (name: string): boolean => Object.hasOwn(declaresAny ? declared : args, name);
  const valueFor = (name: string): Json => own(args, name) ?? null;
  return command.flatMap((part) => {
    const names = [...part.matchAll(PLACEHOLDER)].map(([, name = ""]) => name).filter(isParameter);
    if (names.some((name) => valueFor(name) === null)) return [];
    return part.replace(PLACEHOLDER, (whole, name: string) => (isParameter(name) ? asText(valueFor(name)) : whole));
  });
}
