import { Plus } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { hasCode } from "../../../schemas/errors.ts";
import { KNOWLEDGE_CAPS, type Memory } from "../../../schemas/knowledge.ts";
import { mayEverywhere } from "../../../schemas/rights.ts";
import { scopeText } from "../../../schemas/scope-text.ts";
import type { Playbook } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { gateway, unlessGone } from "../api/gateway.ts";
import { useResource } from "../api/use-resource.ts";
import { formatAgo, formatCount } from "../format.ts";
import { href } from "../route.ts";
import { Field } from "../ui/field.tsx";
import { FormDialog } from "../ui/form-dialog.tsx";
import { Loaded } from "../ui/states.tsx";
import { Verbatim } from "../ui/text.tsx";
import { useQueryText } from "../ui/use-query-text.ts";

const MEMORIES_SHOWN = 200;

function AddDialog({ playbook, onClose }: { readonly playbook: Playbook; readonly onClose: () => void }): ReactNode {
  // The server has said that the step has such a memory. To edit the step or the line asks again.
  const [isTaken, setTaken] = useState(false);
  // A choice of its own, so that to submit twice replaces nothing.
  const [mayReplace, setMayReplace] = useState(false);
  const askAgain = (): void => {
    setTaken(false);
    setMayReplace(false);
  };
  const add = (field: (name: string) => string): Promise<unknown> => {
    const memory = { playbook: playbook.name, step: field("step"), tldr: field("tldr"), detail: field("detail") };
    return gateway()
      .knowledge.putMemories([memory], { mayReplace })
      .catch((error: unknown) => {
        if (hasCode(error, "conflict")) setTaken(true);
        throw error;
      });
  };
  return (
    <FormDialog
      title={`Add a memory to ${playbook.name}`}
      action={mayReplace ? "Replace memory" : "Save memory"}
      isDangerous={mayReplace}
      onSubmit={add}
      onClose={onClose}
    >
      <Field label="Step">
        {(control) => (
          <select {...control} name="step" onChange={askAgain}>
            {playbook.steps.map(({ id }) => (
              <option key={id}>{id}</option>
            ))}
          </select>
        )}
      </Field>
      <Field label="In short" hint="An agent sees this when it reaches the step.">
        {(control) => (
          <input
            {...control}
            name="tldr"
            required
            maxLength={KNOWLEDGE_CAPS.tldrChars}
            autoComplete="off"
            onChange={askAgain}
          />
        )}
      </Field>
      <Field label="Detail" hint="An agent gets this when it asks for it.">
        {(control) => <textarea {...control} name="detail" rows={5} />}
      </Field>
      {isTaken && (
        <label className="row">
          <input type="checkbox" checked={mayReplace} onChange={({ target }) => setMayReplace(target.checked)} />
          Replace the memory that is there
        </label>
      )}
    </FormDialog>
  );
}

function MemoryItem({
  memory,
  onRemove,
}: {
  readonly memory: Memory;
  readonly onRemove: (() => void) | undefined;
}): ReactNode {
  const { playbook, step, tldr, detail, run, at } = memory;
  return (
    <li>
      <div className="fill">
        <strong className="plain-text">{tldr}</strong>
        {detail && <Verbatim text={detail} isCode={false} />}
        <ul className="facts">
          <li>
            {playbook} / {step}
          </li>
          <li>{run === null ? "from a person" : <a href={href(["runs", run])}>from run {run}</a>}</li>
          <li className="plain-text">for {scopeText(memory)}</li>
          <li>{formatAgo(at)}</li>
        </ul>
      </div>
      {onRemove && (
        <button type="button" className="button small" onClick={onRemove}>
          Remove
        </button>
      )}
    </li>
  );
}

/** Those of one playbook, or all. */
export function Memories({ playbook }: { readonly playbook?: Playbook }): ReactNode {
  const mayChange = mayEverywhere(useCaller(), "admin");
  const [query, setQuery] = useQueryText("q");
  const [isAdding, setAdding] = useState(false);
  const [removing, setRemoving] = useState<Memory>();
  const name = playbook?.name;
  const load = useCallback(
    (signal: AbortSignal) =>
      gateway(signal).knowledge.listMemories({
        playbook: name,
        query: query.trim() || undefined,
        limit: MEMORIES_SHOWN,
      }),
    [name, query],
  );
  const page = useResource(load);
  const closeDialog = (): void => {
    setAdding(false);
    setRemoving(undefined);
    page.reload();
  };
  return (
    <section className="stack tight">
      <div className="row wrap">
        <h2 className="fill">Memories</h2>
        <input
          type="search"
          aria-label="Search memories"
          placeholder="Search"
          value={query}
          onChange={(change) => setQuery(change.target.value)}
        />
        {playbook && mayChange && (
          <button type="button" className="button" onClick={() => setAdding(true)}>
            <Plus /> Add memory
          </button>
        )}
      </div>
      <Loaded resource={page} what="the memories">
        {({ memories, next }) => (
          <ul className="card flush list" aria-label="Memories">
            {memories.map((memory) => (
              <MemoryItem
                key={memory.id}
                memory={memory}
                onRemove={mayChange ? () => setRemoving(memory) : undefined}
              />
            ))}
            {memories.length === 0 && (
              <li className="muted">
                {query ? "None matches." : "None yet. Agents file them with the remember tool."}
              </li>
            )}
            {next !== null && (
              <li className="muted">These are the newest {formatCount(MEMORIES_SHOWN)}. Search finds the rest.</li>
            )}
          </ul>
        )}
      </Loaded>
      {isAdding && playbook && <AddDialog playbook={playbook} onClose={closeDialog} />}
      {removing && (
        <FormDialog
          title="Remove this memory?"
          action="Remove memory"
          isDangerous
          onSubmit={() => gateway().knowledge.removeMemory(removing.id).catch(unlessGone)}
          onClose={closeDialog}
        >
          <p className="plain-text">{removing.tldr}</p>
        </FormDialog>
      )}
    </section>
  );
}
