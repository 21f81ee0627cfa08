import type { RunState } from "../../packages/core/index.ts";
import { changeEachTeam } from "../../packages/core/team/child-teams.ts";
import type { Store } from "../../packages/hosting/store.ts";
import type { FakeClock } from "../../packages/sdk/testing/index.ts";
import type { Command } from "../../schemas/commands.ts";
import type { Summary } from "../../schemas/summary.ts";
import type { Team } from "../../schemas/team.ts";
import type { Dice } from "./dice.ts";
import { someResult } from "./erratic-model.ts";
import type { Family } from "./family.ts";
import { followUpText } from "./money/clerks.ts";
import { editedSaga } from "./sagas.ts";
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

  /** As a gateway does, it accepts what the log would take just now. The sender hears no more of it. */
  sendData(name: string, clock: FakeClock) {
    const { waits } = this.#witness;
    if (!waits.takes(name)) return;
    const data = someResult(this.#dice);
    const order = { type: "send", name, data } as const;
    const id = this.send(order);
    waits.accept({ id, name, data, acceptedMs: clock.now() });
    if (this.#dice.chance(0.2)) this.send(order);
    clock.advance(1);
  }

  editedTeam(): Team {
    const { team } = this.#witness.replayed as RunState;
    const { shop, runs, isSaga } = this.#family;
    const richer = changeEachTeam(team, (each) => ({
      ...each,
      limits: { ...each.limits, tokens: undefined, reserve: undefined },
    }));
    if (isSaga) return JSON.parse(JSON.stringify(changeEachTeam(richer, (each) => editedSaga(each, this.#dice))));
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

  /** A summary does not list the steps of child teams. */
  #someTask(): string | undefined {
    const steps = this.#witness.replayed?.steps ?? [];
    // Most of a saga rests on its first step.
    return (this.#family.isSaga && this.#dice.chance(0.3) ? steps[0] : this.#dice.pick(steps))?.id;
  }

  rework() {
    this.#family.counts.interventions++;
    this.send({
      type: "rework",
      step: this.#someTask() ?? "none",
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
  tell() {
    if (this.#family.counts.tells >= MAX_TELLS) return;
    const { chance } = this.#dice;
    const to = chance(0.4) ? this.#someTask() : undefined;
    const count = ++this.#family.counts.tells;
    const text = this.#family.shop ? followUpText(count) : `Mind point ${count}.`;
    const order = { type: !this.#family.shop && chance(0.4) ? "say" : "tell", text, ...(to && { to }) } as const;
    const id = this.send(order);
    if (chance(0.1)) this.send(order, id);
  }
}
