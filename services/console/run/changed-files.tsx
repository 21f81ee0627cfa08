import { type ReactNode, useCallback, useState } from "react";
import type { ChangesAsked } from "../../../packages/client/index.ts";
import { undisguised } from "../../../packages/core/disguises.ts";
import type { ChangedFile } from "../../../schemas/types.ts";
import { loadPatch } from "../api/changes.ts";
import { useResource } from "../api/use-resource.ts";
import { plural } from "../format.ts";
import { QuestionText } from "../ui/question-text.tsx";
import { Loaded } from "../ui/states.tsx";

const FIRST_BYTES = 100_000;
/** A page cannot draw many more lines. */
const MAX_BYTES = 1_600_000;
const FIRST_FILES = 200;

interface Props {
  readonly run: string;
  /** A new object loads the diff again. */
  readonly asked: ChangesAsked;
}

function Diff({ run, asked, path }: Props & { readonly path: string }): ReactNode {
  const [bytes, setBytes] = useState(FIRST_BYTES);
  const load = useCallback(
    (signal: AbortSignal) => loadPatch(run, { ...asked, path }, bytes, signal),
    [run, asked, path, bytes],
  );
  return (
    <Loaded resource={useResource(load)} what="the diff">
      {({ text, isCut }) => (
        <>
          <QuestionText text={text.replace(/\n$/, "")} />
          {isCut && bytes < MAX_BYTES && (
            <button type="button" className="button small" onClick={() => setBytes(bytes * 4)}>
              Show more
            </button>
          )}
          {isCut && bytes >= MAX_BYTES && (
            <p className="muted">
              The rest is too long to show. <code>artel changes</code> prints all of it.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

/** Only the chosen file's diff is loaded, since a run may have written more than a browser can hold. */
export function ChangedFiles({ run, asked, files }: Props & { readonly files: readonly ChangedFile[] }): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const [listed, setListed] = useState(FIRST_FILES);
  const shown = files.find(({ path }) => path === chosen) ?? files[0];
  return (
    <>
      <ul className="card flush list changed-files" aria-label="Changed files">
        {files.slice(0, listed).map(({ path, change }) => (
          <li key={path} aria-current={path === shown?.path}>
            <button type="button" className="link fill clipped" onClick={() => setChosen(path)}>
              {undisguised(path)}
            </button>
            <span className="muted small">{change}</span>
          </li>
        ))}
        {files.length > listed && (
          <li>
            <button type="button" className="button small" onClick={() => setListed(listed * 4)}>
              {plural(files.length - listed, "more file")}
            </button>
          </li>
        )}
      </ul>
      {shown && <Diff key={shown.path} run={run} asked={asked} path={shown.path} />}
    </>
  );
}
