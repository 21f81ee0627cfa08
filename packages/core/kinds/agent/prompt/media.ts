import { section } from "../../../prompts/notes.ts";
import { type Part, textContent } from "../../../state/model-request.ts";
import type { Run } from "../../../state/run.ts";
import type { EntryOf } from "../../../state/transcript.ts";

/** The brief's pictures and PDFs, each after its name. Models read a request best when those come first. */
export const attachedParts = ({ context }: Run, isBlind: boolean): Part[] =>
  context.attachments.flatMap(({ name, text, media }): Part[] => {
    if (!media) return [];
    if (isBlind) return textContent(`${section("attachment", text ?? "", name)}\n\n`);
    return [
      ...textContent(`The user has attached ${JSON.stringify(name)} to the brief:\n`),
      { type: "media", media, name, text },
    ];
  });

/** The pictures of a tool's result. `whyNot` is said in their place. */
export function resultParts(state: Run, { media: ids = [] }: EntryOf<"result">, whyNot: string | undefined): Part[] {
  if (ids.length > 0 && whyNot) return textContent(`\n[The picture is left out: ${whyNot}.]`);
  return ids.flatMap((id): Part | [] => {
    const media = state.media.get(id);
    return media ? { type: "media", media } : [];
  });
}
