import { type ReactNode, useContext, useState } from "react";
import { type RunState, type Task, taskStatus } from "../../../packages/core/index.ts";
import { itemCounts } from "../../../packages/core/projections/items.ts";
import { asText, excerpt } from "../../../packages/core/text.ts";
import { plural } from "../format.ts";
import { shownCounts } from "../model/activity.ts";
import { isFolded, itemsByUrgency } from "../model/folding.ts";
import { StatusIcon, StoppedContext, shownStatus } from "../ui/status.tsx";
import { useQueryText } from "../ui/use-query-text.ts";
import { TaskLink } from "./task-link.tsx";

const ITEMS_PER_PAGE = 10;
const MAX_ADDED = 500;
const GIST_CHARS = 100;

const textOf = ({ step }: Task): string => asText(step.item?.value ?? null);

/** The items of a step with `each`. In a folded list, this is the way to them. */
export function ItemList({ state, task }: { readonly state: RunState; readonly task: Task }): ReactNode {
  const [sought, setSought] = useQueryText(`find.${task.id}`);
  const isStopped = useContext(StoppedContext);
  const [shown, setShown] = useState(ITEMS_PER_PAGE);
  const words = isFolded(task) ? sought.toLowerCase().split(/\s+/).filter(Boolean) : [];
  const matches = (item: Task): boolean =>
    words.every((word) =>
      `${item.id} ${shownStatus(taskStatus(state, item), isStopped)} ${textOf(item)}`.toLowerCase().includes(word),
    );
  const items = itemsByUrgency(state, task).filter(matches);
  return (
    <section className="stack tight">
      <h3 className="figures small">{shownCounts(itemCounts(state, task), isStopped)}</h3>
      {isFolded(task) && (
        <input
          type="search"
          aria-label="Find an item"
          placeholder="Find by id, status or value"
          value={sought}
          onChange={({ target }) => setSought(target.value)}
        />
      )}
      {items.length === 0 && words.length > 0 && <p className="muted">No item matches.</p>}
      {items.length > 0 && (
        <ul className="card flush list items" aria-label="Items">
          {items.slice(0, shown).map((item) => (
            <li key={item.id}>
              <StatusIcon status={taskStatus(state, item)} />
              <TaskLink task={item.id} />
              <span className="muted clipped fill">{excerpt(textOf(item), GIST_CHARS)}</span>
            </li>
          ))}
        </ul>
      )}
      {items.length > shown && (
        <button type="button" className="button small" onClick={() => setShown(shown + Math.min(shown * 4, MAX_ADDED))}>
          {plural(items.length - shown, "more item")}
        </button>
      )}
    </section>
  );
}
