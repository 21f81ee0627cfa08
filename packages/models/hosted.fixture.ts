// Scripted servers that are as strict as Anthropic's Messages and OpenAI's Responses about what they are sent back.
import { createHash, randomUUID } from "node:crypto";
import { block, listen, sse, stop } from "./service.fixture.ts";

// biome-ignore lint/suspicious/noExplicitAny: the servers look into the wire format freely.
type Wire = any;

export interface Said {
  text?: string;
  calls?: { name: string; args?: unknown }[];
  finish?: string;
  /** It fails with this status instead. */
  status?: number;
  /** It thinks before each of its calls, and once more at the end. */
  thinksThroughout?: boolean;
  /** It first searches the web, finds this address, and cites it in its text. */
  finds?: string;
  /** On Messages, it ends with a search that it has not yet made. */
  leavesSearchOpen?: boolean;
}

export interface Heard {
  body: Wire;
  /** How many of the earlier thoughts came back. */
  thoughts: number;
  /** How many requests were accepted before it. */
  nth: number;
}

class Rejection extends Error {}

function demand(holds: unknown, message: string) {
  if (!holds) throw new Rejection(message);
}

function demandPaired(calls: string[], results: string[]) {
  demand(new Set(calls).size === calls.length && calls.join() === results.join(), "Calls and results do not pair up.");
}

function demandPlain(schema: Wire) {
  const refused = ["oneOf", "anyOf", "allOf", "not", "enum", "$ref"].filter((key) => key in schema);
  demand(schema.type === "object" && refused.length === 0, `A tool's schema has ${refused} at its top.`);
}

const isThought = ({ type }: Wire) => type === "thinking";
const sorted = (key: string, value: Wire) =>
  key === "cache_control"
    ? undefined
    : value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort())
      : value;

/** Covers the account, the instructions, the tools, and every block before but the thoughts. */
const seal = (account: string, { model, system, tools }: Wire, before: Wire[]) =>
  createHash("sha1")
    .update(JSON.stringify([account, model, system, tools, before.filter((one) => !isThought(one))], sorted))
    .digest("hex");

const found = (id: string, url: string) => ({
  type: "web_search_tool_result",
  tool_use_id: id,
  content: [{ type: "web_search_result", url, title: "A page", encrypted_content: `sealed ${url}` }],
});

/** Gives the search that a paused reply left open. */
function demandSearchesWhole({ messages, tools = [] }: Wire, blocks: Wire[]): Wire {
  const queries = blocks.filter(({ type }) => type === "server_tool_use");
  demand(queries.length === 0 || tools.some(({ type }: Wire) => type), "A search is sent without its tool.");
  for (const query of queries) demand(query.input.query && !("partial_json" in query), "A query was changed.");
  for (const { type, content } of blocks) {
    if (type === "web_search_tool_result") demand(content[0].encrypted_content, "A search result was changed.");
  }
  const open = queries.find(({ id }) => !blocks.some((one) => one.tool_use_id === id));
  demand(!open || (open === blocks.at(-1) && messages.at(-1).role === "assistant"), "A search has no result.");
  return open;
}

function streamed(index: number, one: Wire) {
  if (one.type === "server_tool_use")
    return block(index, { ...one, input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(one.input) });
  if (!one.citations) return block(index, one);
  return block(index, { ...one, citations: [] }, { type: "citations_delta", citation: one.citations[0] });
}

/** A signature is its own name, the name of the thought before it, and its seal. */
function messages(account: string, body: Wire) {
  for (const tool of body.tools ?? []) if (tool.type !== "web_search_20250305") demandPlain(tool.input_schema);
  for (const { content } of body.messages) demand(!isThought(content.at(-1)), "A message ends in thinking.");
  const blocks: Wire[] = body.messages.flatMap(({ content }: Wire) => content);
  demand(
    blocks.every(({ type, text }) => type !== "text" || text.trim()),
    "A text is blank.",
  );
  const open = demandSearchesWhole(body, blocks);
  demandPaired(
    blocks.flatMap(({ id }) => (id && id !== open?.id ? id : [])),
    blocks.flatMap(({ tool_use_id: id }) => id ?? []),
  );
  let last = "";
  for (const [at, { signature }] of blocks.entries()) {
    if (!isThought(blocks[at])) continue;
    const [name, follows, sealed] = signature.split(" ");
    demand(
      sealed === seal(account, body, blocks.slice(0, at)),
      "Invalid `signature`: bound to a different conversation.",
    );
    demand(last === "" || last === follows, "Invalid `signature`: a thought before it is missing.");
    last = name;
  }
  const answer = ({ text, calls = [], finish, thinksThroughout, finds, leavesSearchOpen }: Said) => {
    const made: Wire[] = open ? [found(open.id, "https://example.com/late")] : [];
    const search = () => {
      made.push({ type: "server_tool_use", id: `srvtoolu_${randomUUID()}`, name: "web_search", input: { query: "q" } });
      return made.at(-1).id;
    };
    const think = () => {
      const follows = last;
      last = randomUUID();
      made.push({
        type: "thinking",
        thinking: "",
        signature: `${last} ${follows} ${seal(account, body, [...blocks, ...made])}`,
      });
    };
    think();
    if (finds) made.push(found(search(), finds));
    const citation = { type: "web_search_result_location", url: finds, title: "A page", encrypted_index: "i" };
    if (text) made.push({ type: "text", text, ...(finds && { citations: [citation] }) });
    for (const { name, args = {} } of calls) {
      if (thinksThroughout) think();
      made.push({ type: "tool_use", id: `toolu_${randomUUID()}`, name, input: args });
    }
    if (thinksThroughout) think();
    const searches = made.filter(({ type }) => type === "web_search_tool_result").length;
    const usage = { output_tokens: 7, server_tool_use: { web_search_requests: searches } };
    if (leavesSearchOpen) search();
    const start = { type: "message_start", message: { usage: { input_tokens: 100 } } };
    const reason = finish === "length" ? "max_tokens" : (finish ?? "end_turn");
    return sse(start, ...made.flatMap((one, index) => streamed(index, one)), ...stop(reason, usage));
  };
  return { thoughts: blocks.filter(isThought).length, answer };
}

/** An item's id ends with that of the reasoning that it followed. */
function responses(account: string, body: Wire) {
  const { model, input }: { model: string; input: Wire[] } = body;
  const tools: Wire[] = (body.tools ?? []).filter(({ type }: Wire) => type !== "web_search");
  demand(body.store === false && body.max_output_tokens >= 16, "It would be stored, or its limit is too low.");
  for (const tool of tools) demandPlain(tool.parameters);
  demand(
    tools.every(({ strict }) => strict === false),
    "A tool is strict.",
  );
  const idsOf = (wanted: string) => input.filter(({ type }) => type === wanted).map((item) => item.call_id);
  demandPaired(idsOf("function_call"), idsOf("function_call_output"));
  const encrypt = (id: string) => `${account} ${model} ${id}`;
  for (const [at, { type, id, encrypted_content: content }] of input.entries()) {
    const thought = id?.slice(id.indexOf("rs_"));
    demand(!id || input.slice(0, at + 1).some((item) => item.id === thought), `${id} lacks its 'reasoning' item.`);
    demand(type !== "web_search_call" || id, "A search has no id.");
    if (type !== "reasoning") continue;
    demand(content === encrypt(id), "The encrypted content could not be verified.");
    demand(input[at + 1]?.id?.endsWith(id), `The reasoning ${id} lacks its following item.`);
  }
  const answer = ({ text, calls = [], finish, thinksThroughout, finds }: Said) => {
    const output: Wire[] = [];
    const think = () => {
      const id = `rs_${randomUUID()}`;
      output.push({ type: "reasoning", id, summary: [], encrypted_content: encrypt(id) });
    };
    const add = (prefix: string, item: object) =>
      output.push({ id: `${prefix}_${output.length}_${output.findLast((one) => one.summary).id}`, ...item });
    think();
    const phase = calls.length ? "commentary" : "final_answer";
    if (finds) {
      const sources = body.include.includes("web_search_call.action.sources") ? [{ type: "url", url: finds }] : null;
      add("ws", { type: "web_search_call", status: "completed", action: { type: "search", query: "q", sources } });
      add("ws", { type: "web_search_call", status: "completed", action: { type: "open_page", url: finds } });
    }
    const annotations = finds ? [{ type: "url_citation", url: finds, title: "A page" }] : [];
    if (text) add("msg", { type: "message", phase, content: [{ type: "output_text", text, annotations }] });
    for (const { name, args = {} } of calls) {
      if (thinksThroughout && !output.at(-1).summary) think();
      add("fc", { type: "function_call", call_id: randomUUID(), name, arguments: JSON.stringify(args) });
    }
    if (thinksThroughout) think();
    const reason = finish && (finish === "length" ? "max_output_tokens" : "content_filter");
    const response = { output, incomplete_details: { reason }, usage: { input_tokens: 100, output_tokens: 7 } };
    return sse(
      ...output.flatMap((item) => [
        { type: "response.output_item.added", item: { ...item, encrypted_content: "partial" } },
        { type: "response.output_item.done", item },
      ]),
      { type: reason ? "response.incomplete" : "response.completed", response },
    );
  };
  return { thoughts: input.filter(({ type }) => type === "reasoning").length, answer };
}

/** Both APIs on loopback. `script` gives the reply to each request that is accepted; the others go to `rejections`. */
export async function hostedService(script: (heard: Heard) => Said) {
  const [heard, rejections]: [Heard[], string[]] = [[], []];
  const { url, seen } = await listen((response, { url: path, headers }) => {
    try {
      const body = JSON.parse(seen.at(-1)?.body ?? "");
      const account = String(headers["x-api-key"] ?? headers.authorization);
      demand(path === "/v1/messages" || path === "/v1/responses", `Nothing is at ${path}.`);
      const { thoughts, answer } = (path === "/v1/messages" ? messages : responses)(account, body);
      const request = { body, thoughts, nth: heard.length };
      heard.push(request);
      const said = script(request);
      response.writeHead(said.status ?? 200).end(said.status ? "" : answer(said));
    } catch (error) {
      const message = error instanceof Rejection ? error.message : String(error);
      rejections.push(message);
      response.writeHead(400).end(JSON.stringify({ error: { message } }));
    }
  });
  return { url, seen, heard, rejections, thoughts: () => heard.map(({ thoughts }) => thoughts) };
}
