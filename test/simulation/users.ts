import type { RunState } from "../../packages/core/index.ts";
import type { Store } from "../../packages/hosting/store.ts";
import type { Command } from "../../schemas/commands.ts";
import type { Summary } from "../../schemas/summary.ts";
import type { Team } from "../../schemas/team.ts";
import type { Dice } from "./dice.ts";
import type { Family } from "./family.ts";
import { followUpText } from "./money/clerks.ts";
import type { Witness } from "./witness.ts";

export const MAX_TELLS = 5;

type Order = Command extends infer Each ? (Each extends Command ? Omit<Each, "id" | "run"> : never) : never;

/** The commands that people give one run. */
export class Users {
  readonly #family: Family;
  readonly #dice: Dice;
  readonly #run: string;
  readonly #store: Store;
  readonly #witness: Witness;

  constructor(family: Family, run: string, store: Store, witness: Witness) {
    this.#family = family;
    this.#dice = family.dice;
    this.#run = run;
    this.#store = store;
    this.#witness = witness;
  }

  send(order: Order, id = `command-${++this.#family.counts.commands}`): string {
    void this.#store.post({ ...order, id, run: this.#run } as Command);
    return id;
  }

  reply({ questions }: Summary) {
    const { pick, chance } = this.#dice;
    const reply = pick([
      { approve: true },
      { approve: true },
      { approve: true },
      { approve: false, reason: "No." },
      { approve: false },
      { text: "No, do not pay this." },
      { approve: true, ...(chance(0.3) && { always: true }) },
    ]);
    const order = { type: "reply", question: pick(questions).id, reply } as const;
    const id = this.send(order);
    if (chance(0.1)) this.send(order, id);
  }

  editedTeam(): Team {
    const { team } = this.#witness.replayed as RunState;
    const richer = { ...team, limits: { ...team.limits, tokens: undefined, reserve: undefined } };
    const { shop, runs } = this.#family;
    return JSON.parse(JSON.stringify(shop?.edited(team, this.#run === "run" && runs.length > 1) ?? richer));
  }

  changeTeam() {
    this.send({ type: "resume", team: this.editedTeam() });
  }

  resume() {
    this.#family.counts.interventions++;
    if (this.#dice.chance(0.6)) this.changeTeam();
    else this.send({ type: "resume" });
  }

  rework({ tasks }: Summary) {
    this.#family.counts.interventions++;
    this.send({
      type: "rework",
      step: this.#dice.pick(tasks)?.id ?? "none",
      feedback: `Again, ${this.#family.counts.commands}.`,
    });
  }

  undo({ undone }: Summary) {
    const written = { paths: ["f"], count: 1 };
    this.send({
      type: "undo",
      redo: !!undone && this.#dice.chance(0.7),
      last: false,
      written,
      seen: this.#witness.replayed?.seq ?? 0,
    });
  }

  /** No two texts are alike, so that the auditor can look for each in a request. */
  tell({ tasks }: Summary) {
    if (this.#family.counts.tells >= MAX_TELLS) return;
    const { chance, pick } = this.#dice;
    const to = chance(0.4) ? pick(tasks)?.id : undefined;
    const count = ++this.#family.counts.tells;
    const text = this.#family.shop ? followUpText(count) : `Mind point ${count}.`;
    const order = { type: !this.#family.shop && chance(0.4) ? "say" : "tell", text, ...(to && { to }) } as const;
    const id = this.send(order);
    if (chance(0.1)) this.send(order, id);
  }
}
