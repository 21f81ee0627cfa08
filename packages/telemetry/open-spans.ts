import type { Attributes } from "@opentelemetry/api";
import type { Event } from "../../schemas/types.ts";
import { tenantOf } from "../core/state/tenant.ts";
import type { Content } from "./content.ts";
import { traceName } from "./ids.ts";
import type { Span } from "./span.ts";

const EVENTS_PER_SPAN = 128;

export interface Opening {
  readonly kind: Span["kind"];
  readonly name: string;
  readonly parent: Span | undefined;
  readonly attributes: Attributes;
  /** Tells apart the spans that one event opens. */
  readonly part?: string | number;
}

export interface Fault {
  readonly code: string;
  readonly message?: string;
}

/** The spans of one run that have begun and not ended. Their times and keys are those of the event at hand. */
export class OpenSpans {
  readonly content: Content | undefined;
  readonly #open: Set<Span> = new Set();
  readonly #ofTenant: Attributes;
  #ended: Span[] = [];
  #event: Event;
  #nonce: string;

  constructor(started: Event<"run.started">, content: Content | undefined) {
    this.content = content;
    this.#event = started;
    const tenant = tenantOf({ team: started.data.team, labels: started.data.context });
    this.#ofTenant = tenant === undefined ? {} : { "artel.tenant": tenant };
    this.#nonce = traceName(started.data.nonce, started.data.traceparent);
  }

  get nonce(): string {
    return this.#nonce;
  }

  find(key: string): Span | undefined {
    return [...this.#open].find((span) => span.key === key);
  }

  get nowMs(): number {
    return Date.parse(this.#event.at);
  }

  /** Runs `update` at the time of `event`, and returns the spans that it has ended. */
  at(event: Event, update: () => void): Span[] {
    this.#event = event;
    this.#ended = [];
    update();
    return this.#ended;
  }

  open({ kind, name, parent, attributes, part }: Opening): Span {
    const { run, seq } = this.#event;
    const span: Span = {
      nonce: this.#nonce,
      key: part === undefined ? `${seq}` : `${seq}.${part}`,
      kind,
      name,
      parent,
      startMs: this.nowMs,
      endMs: undefined,
      attributes: { "gen_ai.conversation.id": run, "artel.seq": seq, ...this.#ofTenant, ...attributes },
      links: [],
      events: [],
    };
    this.#open.add(span);
    return span;
  }

  /** Adds what the event at hand says, if content is captured. */
  quote(span: Span | undefined): void {
    if (span && this.content) Object.assign(span.attributes, this.content.of(this.#event));
  }

  mark(span: Span | undefined, attributes: Attributes = {}): void {
    if (span && span.events.length < EVENTS_PER_SPAN)
      span.events.push({ name: this.#event.type, atMs: this.nowMs, attributes });
  }

  /** Does nothing to a span that has ended. */
  end(span: Span | undefined, outcome: string, fault?: Fault): void {
    if (!span || !this.#open.has(span)) return;
    this.#open.delete(span);
    // Events may have been stamped by machines whose clocks differ.
    span.endMs = Math.max(span.startMs, this.nowMs);
    span.attributes["artel.outcome"] = outcome;
    if (fault) span.error = { type: fault.code, message: fault.message && this.content?.ofError(fault.message) };
    this.#ended.push(span);
  }

  drop(span: Span): void {
    this.#open.delete(span);
  }

  /** The open spans start anew in the fork's trace. `root` stands in for parents that stay in the old one. */
  fork(nonce: string, root: Span | undefined): void {
    this.#nonce = nonce;
    for (const span of this.#open) {
      Object.assign(span, { nonce, startMs: this.nowMs, events: [] });
      if (span === root) span.parent = undefined;
      else if (span.parent && !this.#open.has(span.parent)) span.parent = root;
    }
  }
}
