import type { Webhook } from "standardwebhooks";
import type { Dispatcher } from "undici";
import { RunState, summarize } from "../../../packages/core/index.ts";
import type { Notice } from "../../../packages/core/state/notices.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/types.ts";
import type { ChoreSettings } from "./index.ts";

const LIMIT_MS = 15_000;

export async function signerOf(secretEnv: string, env: NodeJS.ProcessEnv): Promise<Webhook> {
  const { Webhook } = await import("standardwebhooks");
  try {
    return new Webhook(env[secretEnv]?.trim() ?? "");
  } catch {
    const remedy = "Set it to whsec_ and some random bytes in base64, such as whsec_$(openssl rand -base64 32).";
    throw new ArtelError("missing_key", `${secretEnv} holds no secret that could sign a notification.`, remedy);
  }
}

/** The run as it stood once the event, and all that was decided with it, had happened. So each try says the same. */
function bodyOf({ type, seq, at }: Notice, events: readonly Event[]): string {
  const later = events.findIndex((event) => event.seq > seq && (type === "ended" || event.at !== at));
  const run = summarize(RunState.from(later < 0 ? events : events.slice(0, later)));
  const announced = events[seq - 1];
  if (announced?.type !== "person.asked") return JSON.stringify({ type, run });
  const question = announced.data.id;
  // The items of a list ask at one moment, and a receiver may take the last question for the new one.
  const questions = run.questions.toSorted((a, b) => Number(a.id === question) - Number(b.id === question));
  return JSON.stringify({ type, question, run: { ...run, questions } });
}

export class Notifier {
  readonly #settings: ChoreSettings;
  readonly #signal: AbortSignal;
  #dispatcher: Dispatcher | undefined;

  constructor(settings: ChoreSettings, signal: AbortSignal) {
    this.#settings = settings;
    this.#signal = signal;
  }

  /** Rejects unless the receiver has taken it. */
  async send(notice: Notice, events: readonly Event[], nonce: string): Promise<void> {
    const { env, topics } = this.#settings;
    const { url = "", secretEnv = "", topic } = notice.target;
    const id = `msg_${nonce}-${notice.id}`;
    const body = bodyOf(notice, events);
    // Without Kafka a topic has no effect, as a queue has none.
    if (topic) return topics?.publish(topic, events[0]?.run ?? "", body, { "webhook-id": id });
    const [{ request }, { agentFor }] = await Promise.all([
      import("undici"),
      import("../../../packages/tools/http-agent.ts"),
    ]);
    this.#dispatcher ??= agentFor(env);
    const now = new Date();
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": (await signerOf(secretEnv, env)).sign(id, now, body),
    };
    const limits = { headersTimeout: LIMIT_MS, bodyTimeout: LIMIT_MS, signal: this.#signal };
    const answer = await request(url, { method: "POST", headers, body, dispatcher: this.#dispatcher, ...limits });
    void answer.body.dump().catch(() => {});
    if (answer.statusCode >= 300) throw new Error(`${new URL(url).origin} answered ${answer.statusCode}.`);
  }

  async close(): Promise<void> {
    await this.#dispatcher?.destroy();
  }
}
