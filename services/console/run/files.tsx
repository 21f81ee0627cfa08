import { File, Folder, FolderOpen } from "lucide-react";
import { Fragment, type ReactNode, useCallback, useState } from "react";
import type { Listing } from "../../../schemas/types.ts";
import { getJson, request, runPath } from "../api/request.ts";
import { useResource } from "../api/use-resource.ts";
import { plural } from "../format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Verbatim } from "../ui/text.tsx";
import type { ViewProps } from "./view-props.ts";

const LISTING_REFRESH_MS = 5000;
const MAX_SHOWN_BYTES = 2_000_000;

type Entry = Listing["entries"][number];

function FolderView({ address, onOpen }: { address: string; onOpen: (entry: Entry) => void }): ReactNode {
  const load = useCallback((signal: AbortSignal) => getJson<Listing>(address, signal), [address]);
  return (
    <Loaded resource={useResource(load, LISTING_REFRESH_MS)} what="the folder">
      {({ entries, truncated }) =>
        entries.length === 0 ? (
          <Empty icon={FolderOpen} title="This folder is empty" />
        ) : (
          <ul className="card flush list">
            {entries.map((entry) => (
              <li key={entry.name} className="file">
                {entry.kind === "folder" ? <Folder /> : <File />}
                <button type="button" className="link fill clipped" onClick={() => onOpen(entry)}>
                  {entry.name}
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
function FileView({ address, bytes = 0 }: { address: string; bytes: number | undefined }): ReactNode {
  const load = useCallback(
    async (signal: AbortSignal): Promise<string | null> => {
      if (bytes > MAX_SHOWN_BYTES) return null;
      const text = await (await request(address, { signal })).text();
      return text.includes("\0") ? null : text;
    },
    [address, bytes],
  );
  return (
    <Loaded resource={useResource(load)} what="the file">
      {(text) =>
        text === null ? (
          <Empty icon={File} title="This file is too big to show, or is not text">
            <code>GET /v1/{address}</code>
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
  const address = runPath(state.id, "files", ...trail.map(({ name }) => name));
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
              {name}
            </button>
          </Fragment>
        ))}
      </nav>
      {isReplay && <p className="muted small">These are the files as they are now. The slider does not change them.</p>}
      {opened?.kind === "file" ? (
        <FileView key={address} address={address} bytes={opened.bytes} />
      ) : (
        <FolderView key={address} address={address} onOpen={(entry) => setTrail([...trail, entry])} />
      )}
    </div>
  );
}
