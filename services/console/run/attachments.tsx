import type { ReactNode } from "react";
import { describeMedia } from "../../../packages/core/debugging/describe-event.ts";
import type { Attachment } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { Fold } from "../ui/fold.tsx";
import { Picture } from "../ui/picture.tsx";
import { Verbatim } from "../ui/text.tsx";

export function Attachments({ files }: { readonly files: readonly Attachment[] }): ReactNode {
  return (
    <ul className="card flush list" aria-label="Attachments">
      {[...files.entries()].map(([place, { name, text, media }]) => (
        <li key={place}>
          <div className="stack tight fill">
            <p className="row wrap">
              <strong className="plain-text">{name}</strong>
              <span className="muted small">
                {media ? describeMedia(media) : `Text, ${plural(text?.length ?? 0, "character")}`}
              </span>
            </p>
            {media?.mediaType.startsWith("image/") && <Picture media={media} name={name} />}
            {text !== undefined && <Fold summary="Its text">{() => <Verbatim text={text} />}</Fold>}
          </div>
        </li>
      ))}
    </ul>
  );
}
