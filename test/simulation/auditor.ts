import type { Basis, Event } from "../../schemas/events.ts";
import { check } from "./check.ts";
import { lineOf, type Tree } from "./tree.ts";
import { Verdicts } from "./verdicts.ts";

interface Audited {
  /** Whose children it is counted among. */
  parent: string | undefined;
  depth: number;
  /** It does not just wait: for a person, a time, its items or its team. */
  takesSlot: boolean;
  startedSeq?: number;
  /** For a step with `each` or `team`, the tasks of its present plan. */
  items?: readonly string[];
  isActive: boolean;
  /** Of its result, while that has not been withdrawn. */
  version?: number | undefined;
  basis: Basis;
  turns: number;
  /** How often it has been given news from a person. */
  hearings: number;
  failures: number;
  reworks: number;
  hasFailed?: boolean;
  /** Its verdict is being made again, and its result stands meanwhile. */
  isRepeating?: boolean;
  isSummarizing?: boolean;
  /** It only waits for a batch, so others have its slot. */
  isInBatch?: boolean;
  messageTurns?: number;
}

const STOPS = ["task.completed", "task.failed", "task.cancelled", "task.invalidated", "task.sent_back"];

const keepsResult = ({ type, data }: Event) =>
  type === "task.cancelled" ||
  (type === "task.completed" && !data.rework) ||
  (type === "task.failed" && !data.feedback);

/** Judges a log by the promises made to users. It shares no code with the core, so it cannot share its mistakes. */
export class Auditor {
  readonly #tasks = new Map<string, Audited>();
  readonly #openQuestions = new Map<string, string | undefined>();
  readonly #verdicts: Verdicts;
  readonly #tree: Tree;
  /** By the step of a child team, and by "" for the whole run. */
  readonly #tokens = new Map<string, number>();
  #words = 0;
  /** A message to a run that has completed begins the count anew. */
  #earlierTasks = 0;

  constructor(tree: Tree) {
    this.#tree = tree;
    this.#verdicts = new Verdicts(tree);
  }

  see(event: Event) {
    const at = `event ${event.seq} (${event.type} ${event.task ?? ""})`;
    if (["run.told", "task.sent_back", "run.undone", "run.redone"].includes(event.type) && "command" in event.data)
      this.#words++;
    if (event.type === "task.completed" && event.data.rework?.byPerson) this.#words++;
    if (event.type === "task.followed_up") this.#words++;
    if (event.type === "run.said" && event.data.afterEnd) this.#earlierTasks = this.#tasks.size;
    this.#followTasks(event, at);
    this.#followQuestions(event, at);
    this.#verdicts.see(event, at);
    this.#followBudgets(event, at);
    if (event.type === "run.completed") this.checkCurrency();
  }

  /** Holds whenever the rules have had their say. */
  checkCurrency() {
    for (const [id, task] of this.#tasks) {
      if (!task.isActive && !task.version) continue;
      this.#checkBasis(task.basis, `"${id}"`);
      if (task.version) this.#checkTeamsWork(id, task);
    }
  }

  /** All of a child's work is younger than the results that its step needs. */
  #checkTeamsWork(id: string, { basis, items = [] }: Audited) {
    const step = this.#tree.get(id)?.step;
    if (!step?.team || step.each) return;
    const givenSeq = Math.max(...Object.entries(basis).flatMap(([need, seq]) => (items.includes(need) ? [] : seq)));
    for (const member of items.filter((each) => each in basis))
      check((this.#tasks.get(member)?.startedSeq ?? 0) > givenSeq, "currency", `"${member}" worked on older input`);
  }

  #followBudgets({ type, task, data }: Event, at: string) {
    const usage = "usage" in data && data.usage;
    if (!usage && type !== "model.requested") return;
    for (const step of [undefined, ...this.#tree.teamStepsOf(task)]) {
      const spent = this.#tokens.get(step?.id ?? "") ?? 0;
      const { tokens = Number.POSITIVE_INFINITY } = this.#tree.teamUnder(step).limits;
      if (usage) this.#tokens.set(step?.id ?? "", spent + usage.inputTokens + usage.outputTokens);
      else check(spent < tokens, "caps", `${at} is over budget`);
    }
  }

  #checkBasis(basis: Basis, who: string) {
    for (const [id, version] of Object.entries(basis)) {
      check(
        this.#tasks.get(id)?.version === version,
        "currency",
        `${who} rests on version ${version} of "${id}", which is stale`,
      );
    }
  }

  #followTasks(event: Event, at: string) {
    const tree = this.#tree;
    const task = this.#tasks.get(event.task ?? "");
    if (event.type === "plan.started" || event.type === "plan.revised") {
      for (const { taskId } of event.data.steps) {
        const { step, isOfTeam } = tree.get(taskId) as Branch;
        const fresh = {
          parent: isOfTeam ? task?.parent : event.task,
          depth: task && !isOfTeam ? task.depth + (step.item ? 0 : 1) : 0,
          isActive: false,
          basis: {},
          turns: 0,
          hearings: 0,
          failures: 0,
          reworks: 0,
        };
        this.#tasks.set(taskId, {
          ...fresh,
          ...this.#tasks.get(taskId),
          takesSlot: !step.each && (step.role ?? step.tool) !== undefined,
        });
        check((this.#tasks.get(taskId)?.depth ?? 0) <= tree.limitOf(taskId, "depth"), "caps", `${at} goes too deep`);
      }
      check(this.#tasks.size - this.#earlierTasks <= tree.team.limits.tasks, "caps", `${at} makes too many tasks`);
      const owner = tree.get(event.task)?.step;
      const isWhole = (owner?.each || owner?.team) && !event.data.early;
      if (task && isWhole) task.items = event.data.steps.map(({ taskId }) => taskId);
    }
    if (!task) return;
    const role = tree.roleOf(event.task);
    if (event.type === "task.started") {
      this.#checkBasis(event.data.basis, at);
      task.isRepeating = event.data.again !== undefined || event.data.forMessage === true;
      check(
        task.isRepeating === (task.version !== undefined),
        "currency",
        `${at} keeps a result, or repeats without one`,
      );
      Object.assign(task, {
        isActive: true,
        isInBatch: false,
        startedSeq: event.seq,
        basis: event.data.basis,
        turns: 0,
        hearings: 0,
        messageTurns: 0,
        failures: 0,
      });
      const working = [...this.#tasks.values()].filter(
        ({ parent, isActive, takesSlot, isRepeating, isInBatch }) =>
          parent === task.parent && isActive && takesSlot && !isRepeating && !isInBatch,
      );
      // A child team's steps share the slots of the step that calls on it, and have their own limit too.
      const keeper = lineOf(tree.get(event.task)).findLast(({ isOfTeam }) => !isOfTeam);
      const ofItsPlan = [...this.#tasks].filter(
        ([id, other]) => working.includes(other) && tree.get(id)?.parent === tree.get(event.task)?.parent,
      );
      const fits =
        working.length <= tree.limitOf(keeper?.id, "children") &&
        ofItsPlan.length <= tree.limitOf(event.task, "children");
      const hasRoom = !task.takesSlot || task.isRepeating || fits;
      check(hasRoom, "caps", `${at} makes ${working.length} children work at once`);
    }
    if (event.type === "task.completed") {
      // A list's result rests on those of its items too.
      for (const id of task.items ?? []) task.basis = { ...task.basis, [id]: this.#tasks.get(id)?.version ?? 0 };
      this.#checkBasis(task.basis, at);
    }
    if (event.type === "task.passed_over") {
      this.#checkBasis(event.data.basis, at);
      Object.assign(task, { basis: event.data.basis, version: event.seq, startedSeq: event.seq });
    }
    if (event.type === "task.followed_up") Object.assign(task, { isRepeating: false, version: undefined, reworks: 0 });
    if (event.type === "task.answered" && event.data.next === undefined) {
      check(task.isRepeating, "currency", `${at} ends a task that has no result`);
      Object.assign(task, { isActive: false, isRepeating: false });
    }
    // A message gives a turn, and so does the answer to one.
    if ((event.type === "task.noted" && event.data.about === "said") || event.type === "task.answered")
      task.messageTurns = (task.messageTurns ?? 0) + 1;
    if (event.type === "model.requested") task.isSummarizing = event.data.summaryOf !== undefined;
    if (event.type === "model.requested") task.isInBatch = event.data.inBatch === true;
    if (event.type === "model.replied" || event.type === "model.failed") task.isInBatch = false;
    if (event.type === "task.noted" && event.data.about === "told")
      check(++task.hearings <= this.#words, "caps", `${at} gives a turn for something that nobody said`);
    if (task.isRepeating && keepsResult(event)) Object.assign(task, { isActive: false, isRepeating: false });
    else if (STOPS.includes(event.type)) {
      Object.assign(task, {
        isActive: false,
        isRepeating: false,
        version: event.type === "task.completed" ? event.seq : undefined,
        hasFailed: event.type === "task.failed",
      });
    }
    if (event.type === "task.reopened" && task.hasFailed) Object.assign(task, { reworks: 0, hasFailed: false });
    if (event.type === "task.sent_back" && event.data.counted)
      check(++task.reworks <= tree.limitOf(event.task, "reworks"), "caps", `${at} is one rework too many`);
    // One more is allowed to an agent that must read a late answer.
    if (event.type === "model.replied" && !task.isSummarizing)
      check(
        ++task.turns <= (role?.turns ?? 0) + task.hearings + (task.messageTurns ?? 0) + 1,
        "caps",
        `${at} is one turn too many`,
      );
    if (event.type === "model.replied" || event.type === "model.switched") task.failures = 0;
    // An outside agent has no state in which to wait, so its patience is spent as tries, 24 s apart at most.
    const patient = role?.agent ? Math.ceil((role.patienceMs ?? 3_600_000) / 24_000) : 0;
    if (event.type === "model.failed" && event.data.retryAt)
      check(++task.failures <= (role?.retries ?? 0) + patient, "caps", `${at} is one retry too many`);
  }

  #followQuestions(event: Event, at: string) {
    const open = this.#openQuestions;
    if (event.type === "message.asked") open.set(event.data.message, event.task);
    if (event.type === "person.asked") open.set(event.data.id, event.task);
    const closes = ["message.answered", "message.undeliverable", "person.replied", "person.released"].includes(
      event.type,
    );
    if (closes) {
      const { message, question } = event.data as { message?: string; question?: string };
      check(open.delete(message ?? question ?? ""), "questions", `${at} closes a question that is not open`);
    }
    // These failures leave the run as it stands, to be resumed.
    const isOver =
      event.type === "run.completed" ||
      event.type === "run.cancelled" ||
      (event.type === "run.failed" &&
        !/had to be done again|could not reply|keep changing/.test(event.data.error.message) &&
        !["budget_exceeded", "crash_loop", "internal_error"].includes(event.data.error.code));
    // So does a paused plan stay as it is, for its failed owner to continue.
    const left = [...open].filter(([, task]) => event.type !== "run.failed" || !this.#tree.isPaused(task));
    if (isOver) check(left.length === 0, "questions", `${at} leaves ${left.map(([id]) => id)} open`);
  }
}
