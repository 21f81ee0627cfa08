import type { SendMessageRequest, StreamResponse } from "@a2a-js/sdk";
import {
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { unknownRun } from "../../../packages/runtime/index.ts";
import { hasCode } from "../../../schemas/errors.ts";
import { RunId } from "../../../schemas/names.ts";
import { hasEnded, type Summary } from "../../../schemas/summary.ts";
import type { ServedTeams } from "../served-teams.ts";
import { cancelRun, isCallersTurn, isWorthAnAnswer, summariesOf, waitFor } from "../waiting.ts";
import { type Agent, cardOf } from "./card.ts";
import { protocolError } from "./failures.ts";
import { listTasks } from "./list.ts";
import { continueTask, startTask } from "./messages.ts";
import { taskOf } from "./task.ts";

type Updates = AsyncGenerator<StreamResponse, void, undefined>;

const noPush = (): Promise<never> =>
  Promise.reject(new PushNotificationNotSupportedError("This agent sends no notifications. Use SubscribeToTask."));

/** The task, and then each change to it. */
async function* updates(
  served: ServedTeams,
  run: string,
  stop: AbortSignal,
  isLast: (summary: Summary) => boolean,
): Updates {
  let shown: string | undefined;
  for await (const summary of summariesOf(served, run, stop)) {
    const task = taskOf(summary, served.mayReply);
    const about = { taskId: run, contextId: task.contextId, metadata: undefined };
    const status = JSON.stringify(task.status);
    if (shown === undefined) yield { payload: { $case: "task", value: task } };
    else if (status !== shown) {
      for (const artifact of task.artifacts)
        yield { payload: { $case: "artifactUpdate", value: { ...about, artifact, append: false, lastChunk: true } } };
      yield { payload: { $case: "statusUpdate", value: { ...about, status: task.status } } };
    }
    if (isLast(summary)) return;
    shown = status;
  }
}

/** The protocol's methods for one team. `stop` ends waits and streams, and never a run. */
export function createHandler(served: ServedTeams, agent: Agent, stop: AbortSignal): A2ARequestHandler {
  const team = agent.team.name;
  const fail = (error: unknown): Promise<never> => Promise.reject(protocolError(served, error));
  const show = (summary: Summary): ReturnType<typeof taskOf> => taskOf(summary, served.mayReply);

  /** The run of another team is no task of this agent, and nor is a step of one. */
  async function find(id: string): Promise<Summary> {
    const summary = RunId.safeParse(id).success ? await served.summary(id) : undefined;
    if (summary?.team !== team || summary.parent !== undefined) throw unknownRun(id);
    return summary;
  }

  async function take({ message, configuration }: SendMessageRequest): Promise<string> {
    if (!message?.messageId || message.parts.length === 0)
      throw new RequestMalformedError("The message is incomplete. Give it a messageId and at least one part.");
    if (configuration?.taskPushNotificationConfig) return noPush();
    if (!message.taskId) return (await find(await startTask(served, team, message))).id;
    await continueTask(served, await find(message.taskId), message);
    return message.taskId;
  }

  async function cancel(id: string): Promise<Summary> {
    await find(id);
    return cancelRun(served, id, [stop]).catch((error) => {
      throw hasCode(error, "conflict") ? new TaskNotCancelableError(served.explain(error)) : error;
    });
  }

  return {
    getAgentCard: async () => cardOf(agent),
    getTask: ({ id }) => find(id).then(show, fail),
    listTasks: (query) => listTasks(served, team, query).catch(fail),
    cancelTask: ({ id }) => cancel(id).then(show, fail),

    sendMessage(request) {
      const seconds = request.configuration?.returnImmediately ? 0 : undefined;
      return take(request)
        .then((id) => waitFor(served, id, { stops: [stop], seconds, isEnough: isWorthAnAnswer }))
        .then(show, fail);
    },

    async *sendMessageStream(request) {
      yield* updates(served, await take(request), stop, isCallersTurn);
    },

    async *resubscribe({ id }) {
      const isOver = hasEnded((await find(id)).status);
      if (isOver) throw new UnsupportedOperationError(`Task ${id} has ended. Read it with GetTask.`);
      // A caller that cannot reply has nothing to do at a question but to go on listening.
      yield* updates(served, id, stop, (summary) => served.mayReply && isCallersTurn(summary));
    },

    getAuthenticatedExtendedAgentCard: () =>
      fail(new UnsupportedOperationError("This agent has no extended card. Its plain card says it all.")),
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}
