import type { ToolInvocation, ToolOutcome } from "../../../packages/core/index.ts";
import type { JsonObject } from "../../../schemas/json.ts";
import type { Team } from "../../../schemas/team.ts";
import { check } from "../check.ts";
import type { Dice } from "../dice.ts";

/** One try of a call. */
export interface Try {
  readonly run: string;
  readonly seq: number;
  readonly call: string;
  readonly task: string;
  readonly tool: string;
  readonly team: Team;
  readonly args: JsonObject;
  readonly transfer: Transfer;
}

/** The tries that the bank takes for one. It pays at most once for them. */
export interface Transfer {
  readonly tries: Try[];
  paidBy?: Try;
}

export const RECEIPT = "Receipt";

export const reachesBank = ({ tool, team }: ToolInvocation): boolean =>
  tool.effect !== "none" && !["builtin", "script"].includes(tool.kind) && tool.name !== team.setup;

const MISHAPS: readonly { readonly pays: boolean; readonly outcome: ToolOutcome }[] = [
  { pays: true, outcome: { status: "failed", output: "502" } },
  { pays: true, outcome: { status: "unknown", output: "Timed out." } },
  { pays: false, outcome: { status: "failed", output: "502" } },
  { pays: false, outcome: { status: "unknown", output: "Timed out." } },
  { pays: false, outcome: { status: "failed", output: "Not now.", notDone: true } },
  { pays: false, outcome: { status: "broken", output: "It did not start." } },
];

/** The service behind every tool with an effect. It outlives crashes and forks, and it alone looks at keys. */
export class Bank {
  readonly #transfers = new Map<string, Transfer>();
  readonly #dice: Dice;
  readonly #mishapOdds: number;

  constructor(dice: Dice, mishapOdds: number) {
    this.#dice = dice;
    this.#mishapOdds = mishapOdds;
  }

  get transfers(): Transfer[] {
    return [...this.#transfers.values()];
  }

  /** A try is on its way, and may never arrive. The service of a `once` tool takes no keys. */
  expect({ run, seq = 0, call = "", task, tool, team, args, idempotencyKey }: ToolInvocation): Try {
    const name = tool.effect === "once" ? `${run} ${seq}` : `${tool.name} ${idempotencyKey}`;
    const transfer = this.#transfers.get(name) ?? { tries: [] };
    this.#transfers.set(name, transfer);
    const known = transfer.tries.find((each) => each.run === run && each.seq === seq);
    if (known) return known;
    const fresh = { run, seq, call, task, tool: tool.name, team, args, transfer };
    transfer.tries.push(fresh);
    return fresh;
  }

  /** It pays at once, and its answer is still to travel. Without a `mishap`, that is a success. */
  receive(invocation: ToolInvocation): { payment: Try | undefined; mishap: ToolOutcome | undefined } {
    const arrived = this.expect(invocation);
    const { transfer } = arrived;
    check(
      invocation.tool.effect !== "once" || !transfer.paidBy,
      "queues",
      `the call of event ${arrived.seq} was made twice`,
    );
    const mishap = this.#dice.chance(this.#mishapOdds) ? this.#dice.pick(MISHAPS) : undefined;
    const pays = !transfer.paidBy && (mishap?.pays ?? true);
    if (pays) transfer.paidBy = arrived;
    return { payment: pays ? arrived : undefined, mishap: mishap?.outcome };
  }
}
