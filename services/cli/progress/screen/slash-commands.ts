import { type RunState, summarize } from "../../../../packages/core/index.ts";
import type { GlobalOptions } from "../../action.ts";
import { changes, printChanges, undo } from "../../commands/changes.ts";
import { note, table } from "../../output.ts";
import { costText } from "../../summary-text.ts";
import type { WatchOptions } from "../watch.ts";

export interface CommandPlace {
  readonly options: GlobalOptions;
  readonly state: RunState | undefined;
  /** Set while the team works. */
  readonly link: WatchOptions | undefined;
  forgetRun(): void;
}

interface SlashCommand {
  readonly does: string;
  readonly needsRest?: true;
  run(state: RunState, place: CommandPlace): Promise<void> | void;
}

const COMMANDS: Readonly<Record<string, SlashCommand>> = {
  "/changes": {
    does: "what this run has changed, as a patch",
    run: async ({ id }, { options, link }) =>
      link ? printChanges(options, await link.changes(), id) : changes(options, id),
  },
  "/undo": {
    does: "take back the latest message's changes to the files",
    needsRest: true,
    run: ({ id }, { options }) => undo({ ...options, last: true }, id),
  },
  "/cost": { does: "calls, tokens and cost, by role", run: (state) => note(costText(summarize(state))) },
  "/new": {
    does: "leave this run; your next line starts another",
    needsRest: true,
    run({ id }, { forgetRun }) {
      forgetRun();
      note(`Run ${id} is kept. Your next line starts another.`);
    },
  },
};

const KEYS = [
  ["Enter", "send; the team hears you while it works, too"],
  ["Alt-Enter, Ctrl-J", "new line; so does \\ before Enter"],
  ["Up, Down", "what you entered before"],
  ["Escape", "stop the turn, and keep the run"],
  ["Ctrl-C", "clear the editor, or else leave"],
];

export const COMMAND_NAMES: readonly string[] = ["/help", ...Object.keys(COMMANDS)];

/** A path, such as /etc/hosts, is none. */
export const isCommand = (text: string): boolean => /^\/[^\s/]*(\s|$)/.test(text);

export async function runCommand(text: string, place: CommandPlace): Promise<void> {
  const [name = ""] = text.split(/\s/, 1);
  const command = COMMANDS[name];
  if (name === "/help") note(table([...Object.entries(COMMANDS).map(([each, { does }]) => [each, does]), ...KEYS]));
  else if (!command) note(`There is no command ${name}, and nothing was sent. There are ${COMMAND_NAMES.join(", ")}.`);
  else if (text !== name) note(`${name} takes nothing after it, so nothing was done.`);
  else if (!place.state) note("There is no run yet. Say what you want done.");
  else if (command.needsRest && place.link) note("The team is at work. Escape stops it.");
  else await command.run(place.state, { ...place, options: { ...place.options, json: false } });
}
