import type { z } from "zod";
import { ArtelError } from "../../schemas/errors.ts";
import { CURRENT_MODELS } from "../../schemas/model-names.ts";
import type { TeamFile } from "../../schemas/team-file.ts";
import { DEFAULT_TEAM_FILE } from "./project.ts";
import { testCommandOf } from "./test-command.ts";

export const CODE_TEAM = "code";

const MODEL_OF_KEY = {
  ANTHROPIC_API_KEY: CURRENT_MODELS.anthropic,
  OPENAI_API_KEY: CURRENT_MODELS.openai,
  GEMINI_API_KEY: CURRENT_MODELS.google,
};

/** The model of the first key that is set. */
export const modelOfKeys = (env: NodeJS.ProcessEnv): string | undefined =>
  Object.entries(MODEL_OF_KEY).find(([key]) => env[key]?.trim())?.[1];

export const noModel = (): ArtelError =>
  new ArtelError(
    "missing_key",
    "No key of a model service is set.",
    `Set one of ${Object.keys(MODEL_OF_KEY).join(", ")}, or choose a model that needs none, such as ollama/qwen3:8b.`,
    { means: [{ setting: "model" }] },
  );

// Every word of these is paid for in each model call.
const CODER = `Answer a question without changing files. For a change, read the code first, then make the smallest change that meets the whole request, in the style around it, with a test where the project has tests.
Fix causes, and never weaken a test to pass it. Ask only where a wrong guess would be costly.
End with a few lines: first what you changed, then what you could not confirm.
`;

const REVIEWER = `Judge the diff against the request, not by the coder's account. Read other code only where the diff leaves doubt.
Send it back only for a defect that you can point to: a part of the request left out, a bug, a broken caller, a weakened test or an unrelated change. Otherwise accept, and name any risk that remains.
`;

/** The built-in team for the project in `folder`, as a team file would have it. */
export function codeTeam(folder: string, model: string): z.input<typeof TeamFile> {
  const command = testCommandOf(folder);
  const judging = () => ({ reviews: ["code"], when: { $changed: "code" } });
  return {
    name: CODE_TEAM,
    model,
    plan: [
      { id: "code", role: "coder" },
      ...(command ? [{ id: "test", tool: "run_tests", baseline: true, ...judging() }] : []),
      { id: "review", role: "reviewer", ...(command && { needs: ["test"] }), ...judging() },
    ],
    result: "code",
    roles: {
      coder: {
        instructions: CODER,
        tools: ["read_file", "list_files", "search_files", "edit_file", "write_file", "bash", "ask_user"],
        turns: 200,
      },
      reviewer: { instructions: REVIEWER, tools: ["read_file", "search_files"] },
    },
    // The next run would obey it.
    protect: [DEFAULT_TEAM_FILE],
    ...(command && { tools: { run_tests: { command, effect: "idempotent" } } }),
  };
}
