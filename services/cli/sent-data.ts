import { roundedInteger, tooLong } from "../../packages/core/toolset/long-integers.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { isTooDeep, type Json, parseJson, TOO_DEEP } from "../../schemas/json.ts";

export function readData(text: string): Json {
  if (isTooDeep(text)) throw new ArtelError("invalid_request", `The data ${TOO_DEEP}.`, "Send less of it.");
  const data = parseJson(text);
  if (data === undefined)
    throw new ArtelError(
      "invalid_request",
      "The data is not JSON.",
      `Write it like '{"grams":420}', or text like '"late"'.`,
    );
  const rounded = roundedInteger(text, data);
  if (rounded === undefined) return data;
  throw new ArtelError("invalid_request", `In the data, ${tooLong(rounded)}.`, "Give it as a string.");
}
