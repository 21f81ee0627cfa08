import type { ReactNode } from "react";
import type { RunState } from "../../../packages/core/index.ts";
import type { OpenQuestion } from "../../../packages/core/state/run.ts";
import { ownershipOf } from "../api/caller.ts";
import { gateway } from "../api/gateway.ts";
import type { RunFeed } from "../model/run-feed.ts";
import { QuestionCard } from "../ui/question-card.tsx";
import { TaskLink } from "./task-link.tsx";

export const openQuestionsOf = (state: RunState): OpenQuestion[] =>
  state.phase === "running" ? [...state.questions.values()] : [];

interface QuestionProps {
  readonly feed: RunFeed;
  readonly state: RunState;
  readonly question: OpenQuestion;
}

export function RunQuestion({ feed, state, question }: QuestionProps): ReactNode {
  const run = state.id;
  return (
    <QuestionCard
      run={run}
      ownership={ownershipOf(state)}
      question={question}
      asker={<TaskLink task={question.task.id} />}
      isToolStep={question.task.tool !== undefined}
      onReply={(reply, key) =>
        gateway()
          .reply(run, question.id, reply, key)
          .then(() => feed.catchUp())
      }
    />
  );
}
