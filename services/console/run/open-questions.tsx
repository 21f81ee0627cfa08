import type { ReactNode } from "react";
import type { RunState } from "../../../packages/core/index.ts";
import type { OpenQuestion } from "../../../packages/core/run/run-state.ts";
import { replyTo } from "../api/runs.ts";
import type { RunFeed } from "../model/run-feed.ts";
import { QuestionCard } from "../ui/question-card.tsx";
import { TaskLink } from "./task-link.tsx";

export const openQuestionsOf = (state: RunState): OpenQuestion[] =>
  state.phase === "running" ? [...state.questions.values()] : [];

interface QuestionProps {
  readonly feed: RunFeed;
  readonly run: string;
  readonly question: OpenQuestion;
}

export function RunQuestion({ feed, run, question }: QuestionProps): ReactNode {
  return (
    <QuestionCard
      run={run}
      question={question}
      asker={<TaskLink task={question.task.id} />}
      onReply={(reply) => replyTo(run, question.id, reply).then(() => feed.catchUp())}
    />
  );
}
