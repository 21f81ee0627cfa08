import type { Json } from "../../../schemas/types.ts";
import { asCount, asList, asObject, asString } from "../json.ts";
import { type Ask, jsonLines, type Line, type Listed, PASSING, type Vendor } from "./vendor.ts";

const BATCHES = "/messages/batches";

function lineOf(given: Json): Line {
  const { custom_id: id, result } = asObject(given);
  const { type, message = null, error } = asObject(result);
  if (type === "succeeded") return { id: asString(id), status: 200, body: message };
  const isInvalid = asObject(asObject(error).error).type === "invalid_request_error";
  return {
    id: asString(id),
    status: isInvalid ? 400 : PASSING,
    body: error ?? `The call has ${asString(type)} in its batch.`,
  };
}

/** A batch takes no label, so only its size and the ids of its results tell whose it is. */
function listed(ask: Ask, given: Json): Listed {
  const { id, created_at: created, processing_status: status, request_counts: counts } = asObject(given);
  const path = `${BATCHES}/${encodeURIComponent(asString(id))}`;
  const total = Object.values(asObject(counts)).reduce((sum: number, count) => sum + (asCount(count) ?? 0), 0);
  return {
    id: asString(id),
    createdMs: Date.parse(asString(created)),
    hasEnded: status === "ended",
    couldBe: (_, size) => total <= size,
    whyUnanswered: undefined,
    lines: async () => jsonLines(await ask("GET", `${path}/results`)).map(lineOf),
    remove: () => ask("DELETE", path),
  };
}

export const anthropicBatches: Vendor = {
  call: /\/messages$/,
  async create(ask, _, calls) {
    const requests = calls.map(({ id, body }) => `{"custom_id":${JSON.stringify(id)},"params":${body}}`);
    return asString(asObject(JSON.parse(await ask("POST", BATCHES, `{"requests":[${requests.join(",")}]}`))).id);
  },
  get: async (ask, id) => listed(ask, JSON.parse(await ask("GET", `${BATCHES}/${encodeURIComponent(id)}`))),
  async page(ask, after) {
    const query = new URLSearchParams({ limit: "100", ...(after && { after_id: after }) });
    const { data, has_more: hasMore } = asObject(JSON.parse(await ask("GET", `${BATCHES}?${query}`)));
    return { batches: asList(data).map((each) => listed(ask, each)), hasMore: hasMore === true };
  },
};
