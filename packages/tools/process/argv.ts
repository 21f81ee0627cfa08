import { isJsonObject, type Json, type JsonObject, own } from "../../../schemas/json.ts";
import type { ToolOf } from "../../../schemas/types.ts";
import { asText } from "../../core/text.ts";

const BRACES = /\{([^{}]+)\}/g;
const LONE_NAME = /^\{[\w-]+\}$/;

/**
 * A declared command with the call's arguments in place. Braces around anything but the name of a parameter are text,
 * as in `awk '{print $1}'`. A value is never searched for placeholders, and never split.
 */
export function fillArgv({ command, parameters }: ToolOf<"command">, args: JsonObject): string[] {
  const declared = isJsonObject(parameters.properties) ? Object.keys(parameters.properties) : [];
  const valueFor = (name: string): Json => own(args, name) ?? null;
  return command.flatMap((part) => {
    // With none declared the caller picks the names, and must not thereby turn a shell's own variable into code.
    const isParameter = (name: string): boolean =>
      declared.length > 0
        ? declared.includes(name)
        : LONE_NAME.test(part) || (Object.hasOwn(args, name) && !part.includes(`\${${name}}`) && /^[\w-]+$/.test(name));
    const names = [...part.matchAll(BRACES)].map(([, name = ""]) => name).filter(isParameter);
    if (names.some((name) => valueFor(name) === null)) return [];
    return part.replace(BRACES, (whole, name: string) => (isParameter(name) ? asText(valueFor(name)) : whole));
  });
}
