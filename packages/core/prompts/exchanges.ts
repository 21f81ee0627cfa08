import type { Run } from "../state/run.ts";
import type { PersonMessage } from "../state/talk.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import { NEVER } from "../state/wait.ts";
import { FIRST_WORDING } from "../state/wording.ts";
import { clip } from "../text.ts";
import { section } from "./notes.ts";

const MOST_MESSAGES = 10;
const MESSAGE_CHARS = 4000;
const ANSWER_CHARS = 1000;

const OPENING =
  "The user also talked with the agent whose work you judge. A question here is no requirement, but go by what the user asks for, agrees to or calls off.";

function exchange({ text, reply = "", answeredSeq = NEVER }: PersonMessage, before: number): string {
  const said = section("user", clip(text, MESSAGE_CHARS));
  return answeredSeq < before ? `${said}\n${section("agent", clip(reply, ANSWER_CHARS))}` : said;
}

/** Without it, a judge would get "Yes, do it" as the whole request, and miss a correction that the agent only acknowledged. */
export function exchangesNote({ talk }: Run, { step: { reviews = [] } }: Task, before: number): string | false {
  if (reviews.length === 0) return false;
  const messages = talk.all.filter(({ seq, to }) => seq < before && (to === undefined || reviews.includes(to)));
  const latest = messages.slice(-MOST_MESSAGES);
  const areAllAmendments = latest.every(({ followedUpSeq = NEVER }) => followedUpSeq < before);
  return !areAllAmendments && [OPENING, ...latest.map((message) => exchange(message, before))].join("\n");
}

/** Without it, a judge would send work back for leaving out what the user chose to leave out. */
export function answersNote({ talk, context }: Run, { step, home }: Task, before: number): string | false {
  if (context.wording === FIRST_WORDING) return false;
  const isJudged = (task: Task): boolean => task.home === home && !!step.reviews?.includes(task.step.id);
  const shown = talk.answers
    .filter(({ seq, task }) => seq < before && (step.verifies || lineOf(task).some(isJudged)))
    .slice(-MOST_MESSAGES)
    .flatMap(({ question, text }) => [
      section("agent", clip(question, ANSWER_CHARS)),
      section("user", clip(text, MESSAGE_CHARS)),
    ]);
  return shown.length > 0 && ["The user was asked during the work. Go by their answers.", ...shown].join("\n");
}
