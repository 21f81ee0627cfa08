import { useEffect, useRef } from "react";
import type { RunView } from "../model/run-feed.ts";
import { amendQuery, type Route } from "../route.ts";
import { openQuestionsOf } from "./open-questions.tsx";

/** A conversation first goes to its end, when it is laid out. */
function reveal(question: string): () => void {
  const show = (): void => document.querySelector(`[data-question="${CSS.escape(question)}"]`)?.scrollIntoView();
  let frame = requestAnimationFrame(() => {
    frame = requestAnimationFrame(show);
  });
  return () => cancelAnimationFrame(frame);
}

/**
 * Brings into view the question that the address names, open or not, or else the open one of the task that it names.
 * In a narrow window, that lies below the graph.
 */
export function useLinkedQuestion(view: RunView, { question, task }: Route["query"]): void {
  const asker =
    question && view.history.milestones.find(({ type, data }) => type === "person.asked" && data.id === question)?.task;
  const named = useRef<string>(undefined);
  useEffect(() => {
    if (asker) {
      named.current = question;
      return amendQuery({ task: asker, question: undefined });
    }
    const sought = named.current ?? openQuestionsOf(view).find((each) => each.task.id === task)?.id;
    named.current = undefined;
    return sought === undefined ? undefined : reveal(sought);
  }, [question, asker, task]);
}
