import { ChevronRight, Download } from "lucide-react";
import { Fragment, type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { ChangesAsked } from "../../../packages/client/index.ts";
import type { ReviewedFile } from "../../../schemas/api.ts";
import { downloadPatch } from "../api/changes.ts";
import { useAction } from "../api/use-action.ts";
import { formatCount, plural } from "../format.ts";
import { spelledOut } from "../ui/spelled-out.tsx";
import { Problem } from "../ui/states.tsx";
import { Badge, type Tone } from "../ui/status.tsx";
import { FileDiff } from "./file-diff.tsx";

const FIRST_FILES = 100;
const FILES_WITHOUT_FILTER = 10;
/** Other diffs are fetched only when they are opened, since a run may have written more than a browser can hold. */
const OPEN_FILES = 10;
const OPEN_LINES = 1500;

const TONES: Record<ReviewedFile["change"], Tone> = {
  added: "good",
  deleted: "bad",
  changed: "plain",
  renamed: "busy",
};

interface Props {
  readonly title: string;
  readonly run: string;
  readonly asked: ChangesAsked;
  readonly files: readonly ReviewedFile[];
}

/** Each part stands alone, or names that run from right to left would swap places. */
function Path({ path }: { readonly path: string }): ReactNode {
  const parts = path.replaceAll("\n", "\\n").replaceAll("\t", "\\t").split("/");
  return [...parts.entries()].map(([depth, part]) => (
    <Fragment key={depth}>
      {depth > 0 && "/"}
      <wbr />
      <bdi dir="ltr">{spelledOut(part)}</bdi>
    </Fragment>
  ));
}

function LineCounts({ files }: Pick<Props, "files">): ReactNode {
  const sum = (side: "added" | "removed"): number => files.reduce((all, { lines }) => all + (lines?.[side] ?? 0), 0);
  return (
    <span className="line-counts figures small">
      {sum("added") > 0 && <span data-tone="good">+{formatCount(sum("added"))}</span>}
      {sum("removed") > 0 && <span data-tone="bad">−{formatCount(sum("removed"))}</span>}
    </span>
  );
}

function FileLine({ file }: { readonly file: ReviewedFile }): ReactNode {
  return (
    <>
      <span className="file-name fill">
        {file.from !== undefined && (
          <span className="muted">
            <Path path={file.from} /> →{" "}
          </span>
        )}
        <Path path={file.path} />
      </span>
      <LineCounts files={[file]} />
      <Badge tone={TONES[file.change]}>{file.change}</Badge>
    </>
  );
}

function Heading({ title, run, asked, files }: Props): ReactNode {
  const { isBusy, error, perform } = useAction();
  const download = (): void => perform(() => downloadPatch(run, asked));
  return (
    <>
      <div className="row wrap spread">
        <div className="row">
          <h2 className="plain-text">{title}</h2>
          <LineCounts files={files} />
        </div>
        <button type="button" className="button small" disabled={isBusy} onClick={download}>
          <Download /> Download the patch
        </button>
      </div>
      <Problem text={error} />
    </>
  );
}

function openAtFirst(files: readonly ReviewedFile[]): Set<string> {
  const open = new Set<string>();
  let linesLeft = OPEN_LINES;
  for (const { path, lines: { added, removed } = { added: 0, removed: 0 } } of files.slice(0, OPEN_FILES)) {
    if (added + removed > linesLeft && files.length > 1) continue;
    linesLeft -= added + removed;
    open.add(path);
  }
  return open;
}

/** A list that leads to each file, and below it their diffs. */
export function ChangedFiles({ title, run, asked, files }: Props): ReactNode {
  const [filter, setFilter] = useState("");
  const [listed, setListed] = useState(FIRST_FILES);
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  const diffs = useRef<HTMLDivElement>(null);
  const hasFilter = files.length > FILES_WITHOUT_FILTER;
  const folded = (text: string): string => text.normalize().toLowerCase();
  const wanted = hasFilter ? folded(filter) : "";
  const found = files.filter(({ path, from = "" }) => folded(`${path}\n${from}`).includes(wanted));
  const shown = found.slice(0, listed);
  const startsOpen = openAtFirst(files);
  const isOpen = (path: string): boolean => toggled.get(path) ?? startsOpen.has(path);
  const setOpen = (path: string, open: boolean): void => setToggled(new Map(toggled).set(path, open));
  const goTo = (path: string, place: number): void => {
    flushSync(() => setOpen(path, true));
    const section = diffs.current?.children[place];
    section?.querySelector("button")?.focus({ preventScroll: true });
    section?.scrollIntoView();
  };
  const more = found.length > listed && (
    <button type="button" className="button small centred" onClick={() => setListed(listed * 4)}>
      {plural(found.length - listed, "more file")}
    </button>
  );
  return (
    <section className="stack tight">
      <Heading title={title} run={run} asked={asked} files={files} />
      {hasFilter && (
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      )}
      {found.length === 0 && <p className="muted">No changed file has that in its name.</p>}
      {found.length > 1 && (
        <ul className="card flush changed-files" aria-label="Changed files">
          {shown.map((file, place) => (
            <li key={file.path}>
              <button type="button" className="file-line" onClick={() => goTo(file.path, place)}>
                <FileLine file={file} />
              </button>
            </li>
          ))}
          {more && <li className="file-line">{more}</li>}
        </ul>
      )}
      <div ref={diffs} className="stack tight">
        {shown.map((file) => (
          <section key={file.path} className="file-diff" aria-label={file.path}>
            <h3>
              <button
                type="button"
                className="file-line"
                aria-expanded={isOpen(file.path)}
                onClick={() => setOpen(file.path, !isOpen(file.path))}
              >
                <ChevronRight />
                <FileLine file={file} />
              </button>
            </h3>
            {isOpen(file.path) && <FileDiff run={run} asked={asked} file={file} />}
          </section>
        ))}
        {more}
      </div>
    </section>
  );
}
