import type { Event } from "../../../schemas/events.ts";
import { inKeyOrder } from "../../../schemas/json.ts";
import type { RuleEnv } from "../task/rule.ts";
import type { Task } from "../task/task.ts";
import { withChildren } from "../task/under-review.ts";
import { parseArguments } from "../toolset/arguments.ts";

type Digest = RuleEnv["digest"];

interface Intent {
  /** The tasks whose calls succeeded, since the place was last sent back or invalidated. */
  succeeded: Task[];
  /** By the number of successes before it. The first release made keys in another way, and those still hold. */
  readonly keys: string[];
}

/** The path of step ids. A delegated child's step is named after its role, and an item counts by its content. */
const pathOf = ({ parent, step }: Task): string => `${parent ? pathOf(parent) : ""}/${step.item?.key ?? step.id}`;

/** The same for equal calls, however their arguments were ordered and spaced. */
const nameOf = (tool: string, written: string, digest: Digest): string =>
  digest(`${tool} ${JSON.stringify(parseArguments(written) ?? written, inKeyOrder)}`);

/** What a run's `idempotent` calls were meant to do, so that a call which is made again gets the key that it had. */
export class Intents {
  /** Most replays never ask for a key, so calls are hashed only when one does. */
  readonly #unread: ((digest: Digest) => void)[] = [];
  readonly #byPath: Map<string, Map<string, Intent>> = new Map();

  /** Call it before the event is applied. */
  note({ type, data }: Event, task: Task | undefined): void {
    if (!task) return;
    if (type === "task.sent_back" || type === "task.invalidated") this.#startOver(withChildren(task));
    if (type !== "tool.started" && !(type === "tool.completed" && data.status === "ok")) return;
    const call = task.context.calls.find(({ id }) => id === data.call);
    const started = type === "tool.started" ? data : call?.running;
    if (!call || started?.effect !== "idempotent") return;
    const { tool, key, args } = started;
    this.#unread.push((digest) => {
      const { keys, succeeded } = this.#intent(task, nameOf(tool, args ? "{}" : call.arguments, digest));
      if (!keys.includes(key)) keys[succeeded.length] = key;
      // The same key again is the same effect, and counts once.
      if (type === "tool.completed" && keys.indexOf(key) >= succeeded.length) succeeded.push(task);
    });
  }

  /** With `isRepeat`, a success of this very task does not count: the call is that one again. */
  keyFor(nonce: string, task: Task, tool: string, written: string, isRepeat: boolean, digest: Digest): string {
    for (const read of this.#unread.splice(0)) read(digest);
    const name = nameOf(tool, written, digest);
    const { keys, succeeded } = this.#intent(task, name);
    const own = isRepeat ? succeeded.indexOf(task) : -1;
    const count = own < 0 ? succeeded.length : own;
    return keys[count] ?? `${nonce}-${digest(`${pathOf(task)} ${name} ${count}`)}`;
  }

  #startOver(tasks: readonly Task[]): void {
    this.#unread.push(() => {
      for (const task of tasks)
        for (const intent of this.#byPath.get(pathOf(task))?.values() ?? []) intent.succeeded = [];
    });
  }

  #intent(task: Task, name: string): Intent {
    const intents = this.#byPath.get(pathOf(task)) ?? new Map<string, Intent>();
    const intent = intents.get(name) ?? { succeeded: [], keys: [] };
    this.#byPath.set(pathOf(task), intents.set(name, intent));
    return intent;
  }
}
