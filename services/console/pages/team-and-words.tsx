import type { ReactNode } from "react";
import type { Route } from "../route.ts";

const MAX_SOUGHT_CHARS = 256;

interface TeamAndWordsProps {
  readonly query: Route["query"];
  readonly teams: ReadonlySet<string>;
  /** Names the search box. */
  readonly label: string;
  readonly onChange: (change: Route["query"]) => void;
}

/** Picks runs by their team, and by words of their request or id. */
export function TeamAndWords({ query, teams, label, onChange }: TeamAndWordsProps): ReactNode {
  return (
    <>
      <select
        aria-label="Team"
        value={query.team ?? ""}
        onChange={({ target }) => onChange({ team: target.value || undefined })}
      >
        <option value="">All teams</option>
        {[...teams].sort().map((team) => (
          <option key={team}>{team}</option>
        ))}
      </select>
      <input
        type="search"
        aria-label={label}
        placeholder="Request or id"
        maxLength={MAX_SOUGHT_CHARS}
        value={query.q ?? ""}
        onChange={({ target }) => onChange({ q: target.value || undefined })}
      />
    </>
  );
}
