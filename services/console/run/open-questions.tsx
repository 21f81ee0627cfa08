import type { ReactNode } from "react";
import type { RunState } from "../../../packages/core/index.ts";
import { withReply } from "../../../packages/core/projections/summary.ts";
import type { OpenQuestion } from "../../../packages/core/state/run.ts";
import { ownershipOf } from "../api/caller.ts";
import { gateway } from "../api/gateway.ts";
import type { RunFeed, RunView } from "../model/run-feed.ts";
import { isWithin } from "../model/scope.ts";
import { QuestionCard } from "../ui/question-card.tsx";
import { TaskLink } from "./task-link.tsx";

/** None while the slider is in the past. */
export const openQuestionsOf = ({ state, isReplay, within }: RunView): OpenQuestion[] =>
  isReplay ? [] : state.openQuestions.filter(({ task }) => isWithin(within, task));

interface QuestionProps {
  readonly feed: RunFeed;
  readonly state: RunState;
  readonly question: OpenQuestion;
}

export function RunQuestion({ feed, state, question }: QuestionProps): ReactNode {
  const run = state.id;
  const { task } = question;
  return (
    <QuestionCard
      run={run}
      ownership={ownershipOf(state)}
      question={question}
      asker={<TaskLink task={task.id}>{task.kind.title(task)}</TaskLink>}
      isToolStep={task.tool !== undefined && !task.takesBack}
      messages={state.talk.all.flatMap(withReply)}
      onReply={(reply, key) =>
        gateway()
          .reply(run, question.id, reply, key)
          .then(() => feed.catchUp())
      }
    />
  );
}
