import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { plainOffer } from "./tool-schema.ts";

const plain = (parameters) => plainOffer({ name: "find", description: "Finds.", parameters }).parameters;
const text = { type: "string" };
const number = { type: "number" };
const having = (properties: object) => ({ properties, required: Object.keys(properties) });

test("a plain schema is left as it is", () => {
  const schema = { type: "object", properties: { a: { anyOf: [text, number] } } };
  expect(plain(schema)).toBe(schema);
});

test.each([
  [
    "oneOf",
    { oneOf: [having({ a: text, b: text }), having({ a: text, c: number })] },
    { a: text, b: text, c: number },
    ["a"],
  ],
  ["anyOf", { anyOf: [having({ a: text }), having({ a: number })] }, { a: { anyOf: [text, number] } }, ["a"]],
  [
    "allOf",
    { ...having({ a: text }), allOf: [{ anyOf: [having({ b: text })] }, having({ c: text })] },
    { a: text, b: text, c: text },
    ["a", "b", "c"],
  ],
  ["a $ref", { $ref: "#/definitions/a~1b", definitions: { "a/b": having({ a: text }) } }, { a: text }, ["a"]],
  ["a $ref to itself", { anyOf: [{ $ref: "#" }, having({ a: text })] }, { a: text }, []],
  [
    "a condition",
    { if: { required: ["a"] }, else: having({ b: text }), properties: { a: text } },
    { a: text, b: text },
    [],
  ],
  ["not", { not: { required: ["a"] }, properties: { a: text } }, { a: text }, []],
  ["a list of types", { type: ["object", "null"], ...having({ a: text }) }, { a: text }, ["a"]],
  ["nulls", { type: "object", properties: null, required: null }, {}, []],
])("with %s at its top, a schema becomes one object with every property", (_, schema, properties, required) => {
  const { description, definitions, ...rest } = plain(schema);
  expect(rest).toEqual({ type: "object", properties, required });
});

test("the model is still told which properties go together", () => {
  const oneOf = [{ required: ["a"] }, { required: ["b"] }];
  expect(plain({ description: "By a or b.", oneOf }).description).toBe(
    `By a or b. The arguments must also match: ${JSON.stringify({ oneOf })}`,
  );
});

test("a reference into a branch still leads somewhere", () => {
  const fits = new Ajv().compile(
    plain({ anyOf: [having({ a: number }), having({ b: { $ref: "#/anyOf/0/properties/a" } })] }),
  );
  expect([fits({ b: 1 }), fits({ b: "one" })]).toEqual([true, false]);
});
