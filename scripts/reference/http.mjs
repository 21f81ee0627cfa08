import { z } from "zod";
import { API_CAPS, ApiError } from "../../schemas/api.ts";
import { Signal } from "../../schemas/signals.ts";
import { Summary } from "../../schemas/summary.ts";
import { NEEDS } from "../../services/gateway/access/needs.ts";
import { CAPACITY } from "../../services/gateway/admission.ts";
import { createApp } from "../../services/gateway/app.ts";
import { STATUS } from "../../services/gateway/failures.ts";
import { Metrics } from "../../services/gateway/metrics.ts";
import { described, fieldList, jsonSchemaOf, objectsIn, typeOf } from "./fields.mjs";
import { capList, code, entry, list, memberList, page } from "./markdown.mjs";
import { commentOf, commentOn, declarationOf, membersOf } from "./source.mjs";

const MODULES = import.meta.glob(["../../schemas/*.ts", "!**/*.spec.ts"], { eager: true });
const RIGHTS = "services/gateway/access/needs.ts";

// The routes are only read, so nothing stands behind them.
const { openAPIRegistry } = createApp({}, { capacity: CAPACITY, console: "" });
const routes = openAPIRegistry.definitions.flatMap(({ route }) => route ?? []);

/** A schema that `schemas/` exports has its comments there. */
function withItsComments(schema, io) {
  for (const [path, exports] of Object.entries(MODULES)) {
    const name = Object.keys(exports).find((key) => exports[key] === schema);
    if (name) return described(schema, path.replace("../../", ""), name, io);
  }
  return jsonSchemaOf(schema, io);
}

function inputs(title, schema) {
  if (!schema) return [];
  const lists = objectsIn(withItsComments(schema)).map((object) => fieldList(object, { isInput: true }));
  return lists.map((fields, at) => [at === 0 ? `${title}:` : "Or:", fields]);
}

function bodyOf([type, { schema }]) {
  if (schema === Summary) return "[the summary](cli.md#the-summary)";
  return schema instanceof z.ZodType ? typeOf(jsonSchemaOf(schema, "output")) : code(type);
}

function answers(responses) {
  const successes = Object.entries(responses).filter(([status]) => status !== "default");
  return list(successes, ([status, { description, content = {} }]) =>
    entry(status, [Object.entries(content).map(bodyOf).join(" or ")], description),
  );
}

const PLACES = { run: "the run", some: "any team", all: "every run of every team" };

function needText({ on, right }) {
  if (right) return `It needs the right ${code(right)} on ${PLACES[on]}.`;
  return { nothing: "It needs no token.", team: "It needs a grant on the team." }[on];
}

/** As `NEEDS` has it, where a workspace's files are one route. */
const patternOf = ({ method, path }) =>
  `${method.toUpperCase()} ${path.replace(/\/files.*/, "/files/*").replace(/{(\w+)}/g, ":$1")}`;

function section(route) {
  const { method, path, summary, description, request = {}, responses } = route;
  const takesKey = request.headers?.shape["idempotency-key"] && "It takes an `Idempotency-Key`.";
  return [
    `### ${code(`${method.toUpperCase()} ${path}`)}`,
    [summary, needText(NEEDS.get(patternOf(route)) ?? {}), takesKey].filter(Boolean).join(" "),
    description?.replace(/(?<!\n)\n(?!\n|- ) */g, " "),
    inputs("Query", request.query),
    inputs("Body", request.body?.content["application/json"].schema),
    "Answer:",
    answers(responses),
  ];
}

function otherRoute(pattern) {
  const { comment } = membersOf(declarationOf(RIGHTS, "ROUTES")).find(({ name }) => name === pattern);
  if (!comment) throw new Error(`Describe ${pattern} to OpenAPI, or with a doc comment in ${RIGHTS}.`);
  return entry(
    pattern.replace(/:(\w+)/g, "{$1}"),
    [],
    [comment, needText(NEEDS.get(pattern))].filter(Boolean).join(" "),
  );
}

function signals() {
  const { file, node } = declarationOf("schemas/signals.ts", "Signal");
  const [, { elements }] = node.init.arguments;
  return list(jsonSchemaOf(Signal).oneOf, (schema, at) =>
    entry(schema.properties.type.const, [typeOf(schema)], commentOn(file, elements[at])),
  );
}

async function metrics() {
  const all = new Metrics();
  const helps = (await all.text({ namesTeams: true })).matchAll(/^# HELP (artel_\w+) (.*)/gm);
  return list([...helps], ([, name, help]) =>
    entry(name, [all.registry.getSingleMetric(name)?.labelNames.map(code).join(", ")], help),
  );
}

const others = [...NEEDS.keys()].filter((pattern) => !routes.map(patternOf).includes(pattern));

export default page(
  "HTTP routes",
  "This page lists every route, and [The HTTP API](../http.md) explains what they have in common. " +
    "A run's `{id}` may be that of a child run, and rights are those of an [access file](../access.md).",
  "## Routes",
  routes.map(section),
  "## Routes outside OpenAPI",
  list(others, otherRoute),
  "## Signals",
  commentOf("schemas/signals.ts", "Signal"),
  signals(),
  "## Errors",
  "An answer with a status of 400 or more has an `error` with these fields:",
  fieldList(withItsComments(ApiError).properties.error),
  commentOf("services/gateway/failures.ts", "STATUS"),
  "### Codes",
  memberList("schemas/errors.ts", "ErrorCode", (name) => [STATUS[name]]),
  "## Caps",
  commentOf("schemas/api.ts", "API_CAPS"),
  capList("schemas/api.ts", "API_CAPS", API_CAPS),
  commentOf("services/gateway/admission.ts", "Capacity"),
  capList("services/gateway/admission.ts", "Capacity", CAPACITY),
  "## Metrics",
  "`/metrics` has these, with their labels, beside Node's own. For tokens, latency and waits, see docs/tracing.md.",
  await metrics(),
);
