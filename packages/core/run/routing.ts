import { damagedLog } from "../../../schemas/read-event.ts";
import type { Event, PlannedStep, Usage } from "../../../schemas/types.ts";
import { openSideTurn } from "../kinds/answer/index.ts";
import { openCompensation } from "../kinds/compensation/index.ts";
import { countRepeat } from "../kinds/each/items.ts";
import { Plan } from "../state/plan.ts";
import { resultOf } from "../state/result.ts";
import type { Run } from "../state/run.ts";
import { addUsage } from "../state/spending.ts";
import { Task } from "../state/task.ts";
import { withOutlay } from "../state/tenant.ts";
import { teamStepsOf } from "../state/under-review.ts";
import type { TaskEvent } from "../state/updates.ts";
import type { Wait } from "../state/wait.ts";
import { index, toggle } from "./indexes.ts";

/** Hands an event to the plans and tasks that it is meant for. */
export function route(state: Run, event: Event): void {
  switch (event.type) {
    case "run.started":
    case "run.forked":
    case "run.cancelling":
    case "run.completed":
    case "run.failing":
    case "run.failed":
    case "run.cancelled":
    case "run.suspended":
    case "run.compared":
    case "run.told":
    case "run.said":
    case "run.notified":
    case "run.nudged":
    case "run.undone":
    case "run.redone":
    case "media.stored":
    case "workspace.captured":
      break;
    case "run.team_changed":
      for (const task of state.steps)
        if (!task.hasBegun) task.revise(task.step, state.kindOf(task.step, state.teamOf(task)));
      break;
    case "run.sent":
      deliverData(state, event);
      break;
    case "compensation.started":
      beginCompensation(state, event);
      break;
    case "run.resumed":
      // A run can end around its tasks, and the time since was no work of theirs.
      recover(state, { ...event, type: "run.recovered", data: {}, lastAliveAt: state.updatedAt });
      break;
    case "run.recovered":
      recover(state, { ...event, lastAliveAt: state.updatedAt });
      break;
    case "plan.started":
      startPlan(state, event);
      break;
    case "plan.revised":
      revisePlan(state, event);
      break;
    case "plan.paused":
    case "plan.ended":
      sendToPlan(state, event);
      break;
    case "plan.continued":
    case "plan.stopped":
    case "plan.reopened": {
      const { owner } = sendToPlan(state, event);
      if (owner) send(state, event);
      break;
    }
    case "task.completed":
    case "task.passed_over":
      complete(state, event);
      break;
    case "task.sent_back":
    case "task.failed":
    case "task.cancelled":
      state.verdicts.delete(send(state, event));
      break;
    case "model.requested": {
      const task = send(state, event);
      state.hasReusingRole ||= state.roleOf(task)?.reuseMs !== undefined;
      if (event.data.reserved) state.reserved.set(task, event.data.reserved);
      break;
    }
    case "model.replied":
      spend(state, send(state, event), event, 1);
      break;
    case "model.failed":
    case "agent.spent":
      spend(state, send(state, event), event, 0);
      break;
    case "model.discarded":
    case "cache.refreshed":
      spend(state, find(state.tasks, event.task, event), event, 0);
      break;
    case "workspace.set_up": {
      const task = find(state.tasks, event.task, event);
      task.awaitsConsent = event.data.status === "held" && state.asksAboutSandbox;
      index(state, task);
      break;
    }
    case "message.asked":
      ask(state, event);
      break;
    case "message.delivered":
      beginSideTurn(state, event);
      break;
    case "message.answered":
    case "message.undeliverable":
      closeMessage(state, event);
      break;
    case "person.asked":
      openQuestion(state, event);
      break;
    case "person.replied":
    case "person.released":
      closeQuestion(state, event);
      break;
    default:
      send(state, event);
  }
}

function find<Id, Item>(items: ReadonlyMap<Id, Item>, id: Id | undefined, { seq, type }: Event): Item {
  const item = id === undefined ? undefined : items.get(id);
  if (!item) throw damagedLog(`event ${seq} (${type}) refers to ${JSON.stringify(id)}, which no earlier event made`);
  return item;
}

function sendToPlan(state: Run, event: Event & { data: { plan: string } }): Plan {
  const plan = find(state.plans, event.data.plan, event);
  plan.send(event);
  return plan;
}

function send(state: Run, event: TaskEvent, task: Task = find(state.tasks, event.task, event)): Task {
  const hadResult = task.result !== undefined;
  task.send(event);
  if (hadResult && !task.result && task.plan) task.plan.hasTakenBack = true;
  state.batches.note(task, event, state.isDormant);
  index(state, task);
  return task;
}

function recover(state: Run, recovery: TaskEvent): void {
  for (const task of state.tasks.values()) if (task.isActive) send(state, recovery, task);
}

/** Data that came too late for a wait is kept for the later ones. */
function deliverData(state: Run, event: Event<"run.sent">): void {
  const { name, acceptedAt } = event.data;
  state.sent.set(name, event.data);
  const takesIt = ({ ofStep, untilMs }: Wait): boolean => ofStep?.name === name && Date.parse(acceptedAt) < untilMs;
  for (const [task, waits] of [...state.waits]) if (waits.some(takesIt)) send(state, event, task);
}

function beginCompensation(state: Run, event: Event<"compensation.started">): void {
  const entry = find(state.ledger.entries, event.data.of, event);
  const task = openCompensation(entry, event);
  entry.compensation = task;
  state.compensation = task;
  state.tasks.set(task.id, task);
  send(state, event, task);
}

function startPlan(state: Run, event: Event<"plan.started">): void {
  const owner = event.task === undefined ? undefined : send(state, event);
  const isOfTeam = event.data.mode === "team";
  // A child team's steps count towards `limits.children` beside the step that calls on it.
  const plan = new Plan(event, owner, (isOfTeam ? owner?.plan?.siblings : owner?.children) ?? state.siblings);
  if (owner && isOfTeam) state.teamSteps.push(owner);
  state.plans.set(plan.id, plan);
  if (owner) owner.everyPlan.push(plan);
  else state.root = plan;
  placeSteps(state, plan, event.data.steps);
}

function revisePlan(state: Run, event: Event<"plan.revised">): void {
  const plan = find(state.plans, event.data.plan, event);
  plan.hasTakenBack ||= !event.data.early && !plan.isEarly;
  plan.send(event);
  placeSteps(state, plan, event.data.steps);
}

function placeSteps(state: Run, plan: Plan, steps: readonly PlannedStep[]): void {
  for (const written of steps) {
    const step = plan.owner?.kind.stepOfPart?.(plan.owner.step, written) ?? written;
    const kind = state.kindOf(step, plan.owner && state.teamUnder(plan.owner));
    const task = plan.tasks.get(step.taskId) ?? new Task(kind, step, { plan, parent: plan.owner });
    if (!plan.tasks.has(task.id)) state.taskCount++;
    task.revise(step, kind);
    toggle(state.checks, task, kind.checks?.(step) ?? false);
    plan.tasks.set(task.id, task);
    state.tasks.set(task.id, task);
    index(state, task);
  }
  for (const task of steps.flatMap(({ id }) => plan.taskOf(id) ?? [])) {
    if (task.step.item?.from !== undefined) countRepeat(plan.repeats, task.step.item.key);
    task.needs = task.step.needs.flatMap(
      (id) => (task.isDelegated ? state.tasks.get(id) : task.home?.taskOf(id)) ?? [],
    );
    for (const need of task.needs) need.dependents.add(task);
  }
}

function complete(state: Run, event: Event<"task.completed" | "task.passed_over">): void {
  const wasRepeating = find(state.tasks, event.task, event).isRepeating;
  const task = send(state, event);
  // A repeat that passes keeps the result, so nothing that rests on it is done again.
  if (wasRepeating && !("rework" in event.data && event.data.rework)) return;
  const result = resultOf(task, event, state.resultsOf(task.context.basis));
  task.lastResult = result;
  if (task.partOf) task.plan?.deliveries.push(task);
  state.results.set(result.version, result);
  for (const id of result.rework?.tasks ?? []) state.verdicts.set(find(state.tasks, id, event), result);
}

type Paid = Event & { readonly data: { readonly usage?: Usage | undefined } };

function spend(state: Run, task: Task, { at, data: { usage } }: Paid, replies: number): void {
  if (!usage) return;
  for (const payer of [task.actsFor, ...teamStepsOf(task)]) payer.spending = addUsage(payer.spending, usage, replies);
  state.spending = addUsage(state.spending, usage, replies);
  state.outlay = withOutlay(state.outlay, state.team, at, usage);
}

function openQuestion(state: Run, event: Event<"person.asked">): void {
  const task = find(state.tasks, event.task, event);
  const { id, expiresMs } = event.data;
  const expiresAt = expiresMs === undefined ? undefined : new Date(Date.parse(event.at) + expiresMs).toISOString();
  state.questions.set(id, { ...event.data, task, expiresAt });
  task.questions.add(id);
  send(state, event, task);
}

function closeQuestion(state: Run, event: Event<"person.replied" | "person.released">): void {
  const { id, topic, task, text: question } = find(state.questions, event.data.question, event);
  state.questions.delete(id);
  task.questions.delete(id);
  if (event.type === "person.replied") send(state, event);
  if (event.type === "person.replied" && topic === "question" && "text" in event.data.reply)
    state.talk.answers.push({ seq: event.seq, task, question, text: event.data.reply.text });
  index(state, task);
  if (topic !== "unconfined") return;
  for (const each of state.tasks.values()) {
    each.awaitsConsent = false;
    index(state, each);
  }
}

function ask(state: Run, event: Event<"message.asked">): void {
  const { message: id, to, question } = event.data;
  const addressee = state.tasks.get(to);
  const asker = send(state, event);
  const message = { id, asker, to, addressee, generation: addressee?.context.generation, question };
  state.messages.set(id, message);
  message.asker.messages.add(message);
  addressee?.messages.add(message);
}

function beginSideTurn(state: Run, event: Event<"message.delivered">): void {
  const message = find(state.messages, event.data.message, event);
  const addressee = find(state.tasks, message.to, event);
  message.sideTurn = openSideTurn(addressee, message, event);
  state.tasks.set(message.sideTurn.id, message.sideTurn);
  send(state, event, message.sideTurn);
  index(state, addressee);
}

function closeMessage(state: Run, event: Event<"message.answered" | "message.undeliverable">): void {
  const message = find(state.messages, event.data.message, event);
  message.outcome = event.data;
  message.asker.messages.delete(message);
  message.addressee?.messages.delete(message);
  if (message.sideTurn) send(state, event, message.sideTurn);
  if (message.addressee) index(state, message.addressee);
}
