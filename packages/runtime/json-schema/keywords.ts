import type { FuncKeywordDefinition, SchemaValidateFunction } from "ajv";
import { inKeyOrder } from "../../../schemas/json.ts";

/** In binary, 19.99 / 0.01 is not quite a whole number. */
export const MULTIPLE_OF: FuncKeywordDefinition = {
  keyword: "multipleOf",
  type: "number",
  errors: false,
  error: { message: ({ schema }) => `must be a multiple of ${schema}` },
  validate(step: number, value: number) {
    if (Number.isInteger(step)) return value % step === 0;
    const steps = value / step;
    return Math.abs(steps - Math.round(steps)) <= 4 * Number.EPSILON * Math.abs(steps);
  },
};

const areUnique: SchemaValidateFunction = (isWanted: boolean, items: unknown[]) => {
  const places = new Map<string, number>();
  for (const [index, item] of isWanted ? items.entries() : []) {
    const identity = JSON.stringify(item, inKeyOrder);
    const first = places.get(identity);
    if (first !== undefined) {
      const message = `must NOT have duplicate items (items ${first} and ${index} are identical)`;
      areUnique.errors = [{ keyword: "uniqueItems", message, params: {} }];
      return false;
    }
    places.set(identity, index);
  }
  return true;
};

/** The library compares each object with every other. */
export const UNIQUE_ITEMS: FuncKeywordDefinition = { keyword: "uniqueItems", type: "array", validate: areUnique };
