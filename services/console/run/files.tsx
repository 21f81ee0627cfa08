import { File, Folder, FolderOpen } from "lucide-react";
import { Fragment, type ReactNode, useCallback, useMemo, useState } from "react";
import type { Listing } from "../../../schemas/types.ts";
import { download, loadText, type Place } from "../api/files.ts";
import { gateway } from "../api/gateway.ts";
import { useAction } from "../api/use-action.ts";
import { useResource } from "../api/use-resource.ts";
import { plural } from "../format.ts";
import { spelledOut } from "../ui/spelled-out.tsx";
import { Empty, Loaded, Problem } from "../ui/states.tsx";
import { Verbatim } from "../ui/text.tsx";
import type { ViewProps } from "./view-props.ts";

const REFRESH_MS = 3000;
const MAX_SHOWN_BYTES = 2_000_000;

type Entry = Listing["entries"][number];

function FolderView({ place, onOpen }: { place: Place; onOpen: (entry: Entry) => void }): ReactNode {
  const load = useCallback((signal: AbortSignal) => gateway(signal).folder(place.run, place.names), [place]);
  return (
    <Loaded resource={useResource(load, REFRESH_MS)} what="the folder">
      {({ entries, truncated }) =>
        entries.length === 0 ? (
          <Empty icon={FolderOpen} title="This folder is empty" />
        ) : (
          <ul className="card flush list">
            {entries.map((entry) => (
              <li key={entry.name} className="file">
                {entry.kind === "folder" ? <Folder /> : <File />}
                <button type="button" className="link fill clipped" onClick={() => onOpen(entry)}>
                  {spelledOut(entry.name)}
                </button>
                {entry.bytes !== undefined && <span className="muted small">{plural(entry.bytes, "byte")}</span>}
              </li>
            ))}
            {truncated && <li className="muted">The folder holds more than one listing may.</li>}
          </ul>
        )
      }
    </Loaded>
  );
}

/** A file is only ever shown as text, whatever its name says that it is. */
function FileView({ place }: { place: Place }): ReactNode {
  const load = useCallback((signal: AbortSignal) => loadText(place, MAX_SHOWN_BYTES, signal), [place]);
  const { isBusy, error, perform } = useAction();
  return (
    <Loaded resource={useResource(load, REFRESH_MS)} what="the file">
      {(text) =>
        text === null ? (
          <Empty icon={File} title="This file is too big to show, or is not text">
            <button type="button" className="button" disabled={isBusy} onClick={() => perform(() => download(place))}>
              Download
            </button>
            <Problem text={error} />
          </Empty>
        ) : (
          <Verbatim text={text} />
        )
      }
    </Loaded>
  );
}

export function Files({ view: { state, isReplay } }: ViewProps): ReactNode {
  const [trail, setTrail] = useState<readonly Entry[]>([]);
  const place = useMemo(() => ({ run: state.id, names: trail.map(({ name }) => name) }), [state.id, trail]);
  const address = JSON.stringify(place);
  const opened = trail.at(-1);
  return (
    <div className="sheet wide">
      <nav className="row wrap" aria-label="Path">
        <button type="button" className="link" onClick={() => setTrail([])}>
          Workspace
        </button>
        {[...trail.entries()].map(([depth, { name }]) => (
          <Fragment key={depth}>
            <span className="muted">/</span>
            <button type="button" className="link" onClick={() => setTrail(trail.slice(0, depth + 1))}>
              {spelledOut(name)}
            </button>
          </Fragment>
        ))}
      </nav>
      {isReplay && <p className="muted small">These are the files as they are now. The slider does not change them.</p>}
      {opened?.kind === "file" ? (
        <FileView key={address} place={place} />
      ) : (
        <FolderView key={address} place={place} onOpen={(entry) => setTrail([...trail, entry])} />
      )}
    </div>
  );
}
