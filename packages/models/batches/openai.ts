import type { Json } from "../../../schemas/types.ts";
import { asCount, asList, asObject, asString } from "../json.ts";
import { type Ask, jsonLines, type Line, type Listed, PASSING, type Vendor } from "./vendor.ts";

const ENDED = ["completed", "failed", "expired", "cancelled"];

function lineOf(given: Json): Line {
  const { custom_id: id, response, error = null } = asObject(given);
  const { status_code: status, body = { error } } = asObject(response);
  return { id: asString(id), status: asCount(status) ?? PASSING, body };
}

function listed(ask: Ask, given: Json): Listed {
  const batch = asObject(given);
  const pathsOf = (...ids: unknown[]): string[] =>
    ids.filter(Boolean).map((id) => `/files/${encodeURIComponent(asString(id))}`);
  const outputs = pathsOf(batch.output_file_id, batch.error_file_id);
  const { code, message } = asObject(asList(asObject(batch.errors).data)[0]);
  // A full queue passes, and a request that the service cannot read does not.
  const isInvalid = batch.status === "failed" && code !== "token_limit_exceeded";
  return {
    id: asString(batch.id),
    createdMs: (asCount(batch.created_at) ?? 0) * 1000,
    hasEnded: ENDED.includes(asString(batch.status)),
    couldBe: (ticket) => asObject(batch.metadata).artel === ticket,
    whyUnanswered: {
      status: isInvalid ? 400 : PASSING,
      message: asString(message) || `Its batch has ${asString(batch.status)}.`,
    },
    lines: async () =>
      (await Promise.all(outputs.map((path) => ask("GET", `${path}/content`)))).flatMap(jsonLines).map(lineOf),
    // A batch itself cannot be deleted, but its files hold all that was said.
    remove: () => Promise.all([...pathsOf(batch.input_file_id), ...outputs].map((path) => ask("DELETE", path))),
  };
}

export const openAiBatches: Vendor = {
  call: /\/(?:responses|chat\/completions)$/,
  async create(ask, ticket, calls, path) {
    const endpoint = `/v1${path}`;
    const lines = calls.map(
      ({ id, body }) => `{"custom_id":${JSON.stringify(id)},"method":"POST","url":"${endpoint}","body":${body}}\n`,
    );
    const { id: file } = asObject(JSON.parse(await ask("POST", "/files", { file: lines.join("") })));
    const batch = { input_file_id: file, endpoint, completion_window: "24h", metadata: { artel: ticket } };
    return asString(asObject(JSON.parse(await ask("POST", "/batches", JSON.stringify(batch)))).id);
  },
  get: async (ask, id) => listed(ask, JSON.parse(await ask("GET", `/batches/${encodeURIComponent(id)}`))),
  async page(ask, after) {
    const query = new URLSearchParams({ limit: "100", ...(after && { after }) });
    const { data, has_more: hasMore } = asObject(JSON.parse(await ask("GET", `/batches?${query}`)));
    return { batches: asList(data).map((each) => listed(ask, each)), hasMore: hasMore === true };
  },
};
