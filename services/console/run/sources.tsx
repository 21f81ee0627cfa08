import type { ReactNode } from "react";
import type { Source } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { Fold } from "../ui/fold.tsx";
import { OutsideLink } from "../ui/text.tsx";

/** A page chooses its own title, so its address is shown too. */
export function Sources({ sources }: { readonly sources: readonly Source[] }): ReactNode {
  return (
    <Fold summary={`Searched the web: ${plural(sources.length, "source")}`}>
      {() => (
        <div className="prose">
          <ul>
            {sources.map(({ url, title }) => (
              <li key={url}>
                {title && `${title}: `}
                <OutsideLink href={url}>{url}</OutsideLink>
              </li>
            ))}
          </ul>
        </div>
      )}
    </Fold>
  );
}
