import { type ReactNode, useCallback, useState } from "react";
import type { ChangesAsked } from "../../../packages/client/index.ts";
import type { ReviewedFile } from "../../../schemas/api.ts";
import { loadDiff } from "../api/changes.ts";
import { useResource } from "../api/use-resource.ts";
import type { DiffStart } from "../model/diff-reading.ts";
import { Boundary, Loaded } from "../ui/states.tsx";
import { DiffLines } from "./diff-lines.tsx";

/** A page cannot draw much more than this many times what it shows at first. */
const MAX_SIZE = 16;

const KINDS: Readonly<Record<string, string>> = {
  "100644": "a plain file",
  "100755": "an executable file",
  "120000": "a symbolic link",
  "160000": "a submodule",
};

interface Props {
  readonly run: string;
  readonly asked: ChangesAsked;
  readonly file: ReviewedFile;
}

function modeRemark({ oldMode, newMode }: ReviewedFile): string | undefined {
  const mode = newMode ?? oldMode ?? "";
  if (oldMode && newMode && oldMode !== newMode) return `It was ${KINDS[oldMode]}, and is now ${KINDS[newMode]}.`;
  if (mode === "100644" || (mode === "100755" && oldMode === newMode)) return undefined;
  return `It ${newMode ? "is" : "was"} ${KINDS[mode]}.`;
}

/** Why it has no lines to show. */
function contentRemark({ change, lines, version }: ReviewedFile): string | undefined {
  const [before, after] = version.split("..");
  if (before === after) return "Its content is the same.";
  if (!lines) return "It is binary, or larger than 16 MB, so its lines are not compared.";
  if (lines.added + lines.removed > 0) return undefined;
  return change === "deleted" ? "It was empty." : "It is empty.";
}

function Rest({ diff, size, onMore }: { diff: DiffStart; size: number; onMore: () => void }): ReactNode {
  const lines = diff.hunks.flatMap((hunk) => hunk.lines);
  const hasMore = diff.isCut || lines.some(({ omitted }) => omitted > 0);
  return (
    <>
      {lines.some(({ text }) => text.includes("\ufffd")) && (
        <p className="diff-remark">Bytes that are not UTF-8 show as {"\ufffd"}. The patch has them as they are.</p>
      )}
      {hasMore && (
        <p className="diff-remark">
          {size < MAX_SIZE ? (
            <button type="button" className="button small" onClick={onMore}>
              Show more
            </button>
          ) : (
            "The rest is too long to show. Download the patch to read it."
          )}
        </p>
      )}
    </>
  );
}

function Content({ run, asked, file: { path, from, version } }: Props): ReactNode {
  const [size, setSize] = useState(1);
  // The same version has the same diff, whichever event or task it is asked for.
  const load = useCallback(
    async (signal: AbortSignal) => ({ diff: await loadDiff(run, { ...asked, path, from }, size, signal), size }),
    [run, path, from, version, size],
  );
  return (
    <Loaded resource={useResource(load)} what="the diff">
      {(loaded) => (
        <Boundary>
          <DiffLines hunks={loaded.diff.hunks} path={path} />
          <Rest {...loaded} onMore={() => setSize(loaded.size * 4)} />
        </Boundary>
      )}
    </Loaded>
  );
}

/** What became of one file. */
export function FileDiff(props: Props): ReactNode {
  const noLines = contentRemark(props.file);
  const remarks = [modeRemark(props.file), noLines].filter(Boolean).join(" ");
  return (
    <>
      {remarks && <p className="diff-remark">{remarks}</p>}
      {!noLines && <Content {...props} />}
    </>
  );
}
