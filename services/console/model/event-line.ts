import { describeEvent } from "../../../packages/core/debugging/describe-event.ts";
import { capitalized } from "../../../packages/core/debugging/wording.ts";
import { excerpt } from "../../../packages/core/text.ts";
import type { Event } from "../../../schemas/types.ts";

const LINE_CHARS = 140;

/** One line that goes beside the event's type and task. */
export function eventLine(event: Event): string {
  const { what = "", detail, content } = describeEvent(event) ?? {};
  const more = detail ?? content;
  return excerpt(capitalized(more ? `${what}: ${more}` : what), LINE_CHARS);
}
