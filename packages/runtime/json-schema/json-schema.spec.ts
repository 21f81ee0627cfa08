import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { plainSchema } from "../../core/team/plain-schema.ts";
import { schemaProblem, validate } from "../json-schema.ts";

/** Schemas as Pydantic 2.14, zod 3.25 (with zod-to-json-schema) and zod 4.6 wrote them, each with its maker's verdicts. */
const GENERATED = readFileSync(new URL("generated.fixture.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const components = {
  schemas: {
    Pet: { type: "object", properties: { kind: { type: "string" }, age: { type: "integer", nullable: true } } },
    Cat: { allOf: [ref("Pet"), { properties: { lives: { type: "integer" } } }] },
    Dog: { allOf: [ref("Pet"), { properties: { barks: { type: "boolean" } } }] },
  },
};
const pets = (mapping?) => ({
  oneOf: [ref("Cat"), ref("Dog")],
  discriminator: { propertyName: "kind", mapping },
  components,
});

const WRITTEN = [
  ["nullable", { type: "string", nullable: true, example: "a" }, ["a", null], [1]],
  ["not nullable", { type: "string", nullable: false }, ["a"], [null]],
  ["nullable, with no type", { nullable: true, minLength: 2 }, [null, "ab"], ["a"]],
  ["nullable enum", { type: "string", enum: ["a"], nullable: true }, ["a", null], ["b"]],
  ["nullable $ref", { ...ref("Pet"), nullable: true, components }, [null, { age: null }], [1, { age: "a" }]],
  ["nullable allOf", { allOf: [ref("Pet")], nullable: true, components }, [null, {}], ["a"]],
  ["an unquoted null in YAML", { type: ["string", null] }, [null, "a"], [1]],
  ["boolean bounds", { minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: false }, [0.5, 1], [0, 2]],
  ["a discriminator", pets(), [{ kind: "Cat", lives: 9 }], [{ kind: "Cat", lives: "a" }, { kind: "Fox" }, {}]],
  ["a mapping", pets({ cat: ref("Cat").$ref, dog: "Dog" }), [{ kind: "cat" }, { kind: "dog" }], [{ kind: "Cat" }]],
  ["int32", { type: "integer", format: "int32" }, [2 ** 31 - 1], [2 ** 31]],
  ["decimal", { type: "string", format: "decimal" }, ["19.99", "-1"], ["19,99"]],
  ["byte", { type: "string", format: "byte" }, ["aGk="], ["a!"]],
  ["an unknown format", { type: "string", format: "phone", examples: { a: { value: "1" } } }, ["any"], [1]],
  ["a large multiple", { multipleOf: 0.01 }, [99999999.99, -0.03, 0], [99999999.995, 1e-12]],
  [
    "draft 4",
    {
      $schema: "http://json-schema.org/draft-04/schema#",
      id: "http://example.com/order.json#",
      definitions: { n: { id: "#n", type: "number" } },
      items: [{ $ref: "#n" }, { $ref: "#/items/0" }],
      additionalItems: false,
    },
    [[1, 2]],
    [
      [1, "a"],
      [1, 2, 3],
    ],
  ],
  [
    "draft 7",
    {
      $schema: "http://json-schema.org/draft-07/schema#",
      properties: { a: { $id: "#/properties/a" } },
      dependencies: { a: ["b"] },
    },
    [{ a: 1, b: 1 }],
    [{ a: 1 }],
  ],
  [
    "draft 2019-09",
    { $recursiveAnchor: true, type: "object", additionalProperties: { $recursiveRef: "#" } },
    [{ a: { b: {} } }],
    [{ a: { b: 1 } }],
  ],
  ["a reference to draft 7", { $ref: "http://json-schema.org/draft-07/schema#" }, [{ type: "string" }], [{ type: 1 }]],
  [
    "a reference to 2020-12",
    { $ref: "https://json-schema.org/draft/2020-12/schema" },
    [{ type: "string" }],
    [{ type: 1 }],
  ],
  ["an $id with a pointer", { items: { $id: "http://example.com/a.json#/items", type: "string" } }, [["a"]], [[1]]],
  ["keywords inside a value", { const: { nullable: true, id: "a" } }, [{ nullable: true, id: "a" }], [{}]],
].map(([name, schema, accepts, refuses]) => ({ name, schema, accepts, refuses }));

test.each([...GENERATED, ...WRITTEN])("$name means what its author meant", ({ schema, accepts, refuses }) => {
  expect(schemaProblem(schema)).toBeUndefined();
  expect(accepts.map((value) => validate(schema, value)).filter(Boolean)).toEqual([]);
  expect(refuses.filter((value) => !/ must /.test(validate(schema, value) ?? ""))).toEqual([]);
});

test("two schemas may give one $id to different things", () => {
  const of = (type) => ({ $id: "https://example.com/a", $defs: { x: { $id: "x", type } }, $ref: "x" });
  expect([validate(of("string"), "a"), validate(of("number"), 1)]).toEqual([undefined, undefined]);
});

test.each([
  [{ $ref: "#/$defs/Gone" }, /nothing is at the \$ref #\/\$defs\/Gone\./],
  [{ pattern: "(?P<a>" }, /\(\?P<a>/],
  [{ type: "objct" }, /type must be/],
])("%j is refused with its cause", (schema, cause) => expect(schemaProblem(schema)).toMatch(cause));

describe("a model is told", () => {
  const generated = (name) => GENERATED.find((each) => each.name === `Pydantic: ${name}`).schema;
  test.each([
    [generated("Optional"), 0, "the value must be >= 1"],
    [generated("Optional"), "a", "the value must be integer or null, not string"],
    [generated("generic model"), [{ b: { v: "a" } }], "/0/b/v must be integer, not string"],
    [generated("discriminated union"), { kind: "dog" }, "the value must have required property 'barks'"],
    [generated("discriminated union"), { kind: "fox" }, '/kind must be one of "cat", "dog", "puppy"'],
    [generated("date"), "31/03/2026", 'the value must match format "date", such as "2026-03-31"'],
    [generated("named group"), "a", 'the value must match pattern "^(?P<year>\\d{4})-(?P<month>\\d\\d)$"'],
    [pets(), { kind: "Dog", barks: 1 }, "/barks must be boolean, not number"],
    [
      { anyOf: [{ required: ["a"] }, { required: ["b"] }] },
      {},
      "either the value must have required property 'a', or the value must have required property 'b'",
    ],
    [
      { allOf: [{ minimum: 5 }, { oneOf: [{ type: "string" }, {}, { type: "number" }, { type: "null" }] }] },
      1,
      "the value must be >= 5; the value fits several of the forms in oneOf, and must fit only one",
    ],
    [
      { properties: { name: {} }, additionalProperties: false },
      { nme: 1 },
      'the value must NOT have the additional property "nme" (it may have "name")',
    ],
  ])("what to mend (%#)", (schema, value, message) => expect(validate(schema, value)).toBe(message));
});

describe("the schema that a model is offered", () => {
  test("has no word of OpenAPI or of older drafts", () => {
    const price = { type: "number", nullable: true, minimum: 0, exclusiveMinimum: true };
    expect(plainSchema({ type: "object", properties: { price, nullable: { items: [{}] } } })).toEqual({
      type: "object",
      properties: { price: { type: ["number", "null"], exclusiveMinimum: 0 }, nullable: { prefixItems: [{}] } },
    });
  });

  test("says at its top what a recursive model is", () => {
    const node = { type: "object", properties: { next: { $ref: "#/$defs/Node" } } };
    expect(plainSchema({ $defs: { Node: node }, $ref: "#/$defs/Node" })).toEqual({ ...node, $defs: { Node: node } });
  });

  test("is the same object where it is plain already", () => {
    const schema = { type: "object", properties: { id: { type: "string", default: { nullable: true } } } };
    expect(plainSchema(schema)).toBe(schema);
  });
});
