import { effectsOf, type RunState } from "../../packages/core/index.ts";
import { carryOut } from "../../packages/runtime/effects/task-effects.ts";
import type { Ports, QueuedCall, QueueNews, Queues } from "../../packages/runtime/ports.ts";
import type { Team } from "../../schemas/team.ts";
import type { Dice } from "./dice.ts";
import type { World } from "./world.ts";

// A host that stops grants no claim, and its clock moves only once no worker is busy looking.
const MOST_LOOKS = 200;

const onQueue = <Part>(parts: Record<string, Part>, names: readonly string[], queue: string): Record<string, Part> =>
  Object.fromEntries(
    Object.entries(parts).map(([name, part]) => [name, names.includes(name) ? { ...part, queue } : part]),
  );

/** One role and one tool become services of their own. */
export const withQueues = (team: Team): Team => ({
  ...team,
  roles: onQueue(team.roles, ["bob", "helper"], "bobs"),
  tools: onQueue(team.tools, ["pay", "refund"], "bank"),
});

/** Workers that follow the durable log. Rivals take one call, some lack it or are lost, and news comes twice. */
export function simulatedQueues(world: World, ports: Ports, dice: Dice, durable: () => RunState | undefined): Queues {
  let workers = 0;

  async function take(call: QueuedCall, hear: (news: QueueNews) => void, control: AbortController) {
    const worker = `worker-${dice.below(2 ** 30)}-${++workers}`;
    const pause = () => new Promise<void>((go) => world.pending.push(go));
    const look = () => {
      const state = durable();
      const task = state?.tasks.get(call.task);
      return state && task && !control.signal.aborted
        ? effectsOf(state, task).find(({ key }) => key === call.key)
        : undefined;
    };
    await pause();
    const effect = look();
    if (!effect?.queue || effect.queue.claimedBy) return;
    if (dice.chance(0.05))
      return hear({ worker, result: { type: "undelivered", reason: "It lacks that.", wasTaken: false } });
    hear({ worker });
    if (dice.chance(0.05)) return;
    if (effect.queue.needsClaim) {
      for (let looks = 0; looks < MOST_LOOKS && look() && !look()?.queue?.claimedBy; looks++) await pause();
      if (look()?.queue?.claimedBy !== worker) return;
    }
    const scope = { ports, control, shared: { receivedChars: 0 }, isDropped: () => control.signal.aborted };
    const steps: (() => void)[] = [];
    const result = await carryOut(effect.work({ isService: true }) as never, {
      ...{ ...scope, report() {}, afterwards: (step) => steps.push(step), isBudgetSpent: async () => false },
    }).catch((error) => ({ type: "broke", message: String(error) }) as const);
    for (const step of steps) step();
    for (let times = dice.pick([0, 1, 1, 1, 1, 1, 1, 1, 1, 2]); result && times > 0; times--) hear({ worker, result });
  }

  return {
    listen(call, hear) {
      const control = new AbortController();
      const tell = (news: QueueNews) => void (control.signal.aborted || hear(news));
      for (let rivals = dice.pick([1, 1, 1, 2]); rivals > 0; rivals--) void take(call, tell, control);
      return () => control.abort();
    },
  };
}
