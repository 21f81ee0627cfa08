import { count } from "../../../packages/core/debugging/figures.ts";
import { type Command, type GlobalOptions, notBlank } from "../action.ts";
import type { DoctorOptions } from "../doctor.ts";
import { print, printJson } from "../output.ts";
import type { TeamOptions } from "../read-team.ts";
import { DEFAULT_TEAM_FILE, modelOption, sandboxOption, teamFileOf, teamOption } from "../team-options.ts";

const TEMPLATES = [
  "- code: the built-in team as one file, with this repository's test command",
  "- minimal: a lead with a researcher and a writer",
  "- feature: studies a small repository, codes, tests, reviews and verifies",
  "- migrate: lists the modules to port, ports them side by side, installs, tests and reviews",
  "- content: researches from three sides, writes an article, checks its facts, and asks you",
  "- notes: follows a playbook, and keeps memories between runs",
];

async function init(options: GlobalOptions, template: string): Promise<void> {
  const { writeTemplate } = await import("../templates.ts");
  const files = await writeTemplate(template);
  if (options.json) return printJson({ template, files });
  const guide = files.find((file) => /^README\b/.test(file));
  const next = guide ? `${guide} says how to run it.` : 'Run it with: artel run "REQUEST"';
  print(`${files.map((file) => `Wrote ${file}\n`).join("")}${next}`);
}

async function check(options: GlobalOptions & TeamOptions): Promise<void> {
  const { readTeam } = await import("../read-team.ts");
  const builtIn = teamFileOf(options) === undefined ? await import("../built-in-team.ts") : undefined;
  const { team, warnings } = await readTeam({ ...options, model: options.model ?? builtIn?.likeliestModel() });
  const guarded = (await import("../../../packages/core/team/guarded.ts")).guardedTools(team);
  if (options.json) return printJson({ name: team.name, file: team.file, valid: true, warnings, guarded });
  const entry = team.plan ? `a plan of ${count(team.plan.length, "step")}` : `led by ${team.lead}`;
  if (builtIn) print(builtIn.builtInText(team));
  print(`Team ${team.name} is valid: ${count(Object.keys(team.roles).length, "role")}, ${entry}.`);
  if (guarded.length === 0) return;
  print(
    `Guarded tools: ${guarded.join(", ")}. A person is asked before a call that may already have acted is made again.`,
  );
  print('Give "repeatable: true" to a tool, or an MCP server, for which that would be harmless.');
}

export function registerTeams(program: Command): void {
  program
    .command("init")
    .description(`write ${DEFAULT_TEAM_FILE} and the files that go with it; never overwrites`)
    .details(
      "If any of the template's files exists, nothing is written. Beside your README.md, its own is " +
        "README.artel.md. The templates are:",
      TEMPLATES.join("\n"),
    )
    .argument("[template]", "the name of a template", "minimal")
    .does(init);
  program
    .command("check")
    .description("find the mistakes in a team file, calling no model")
    .details(
      "It needs no key. It also names the guarded tools, and warns of what is legal but suspect, such as an effect " +
        "that could start before its input is reviewed.",
    )
    .addOption(teamOption(`the team file (default: ${DEFAULT_TEAM_FILE})`))
    .addOption(modelOption())
    .does(check);
  program
    .command("login")
    .description("sign in to one of the team's MCP servers by OAuth")
    .argument("<server>", "its name")
    .addOption(teamOption(`the team file (default: ${DEFAULT_TEAM_FILE})`))
    .does(async (options: GlobalOptions & TeamOptions, name: string) =>
      (await import("../login.ts")).login(options, name),
    );
  program
    .command("doctor")
    .description("try the team's models and MCP servers, the sandbox and git, and say what to mend")
    .details("It exits 1 if something that is needed fails.")
    .addOption(teamOption(`the team file (default: ${DEFAULT_TEAM_FILE}); with --server, a team's name will do`))
    .option(
      "--workspace <dir>",
      "the folder that agents would work in (default: the project's; with -t, this one)",
      notBlank,
    )
    .addOption(modelOption())
    .addOption(sandboxOption())
    .does(async (options: DoctorOptions) => (await import("../doctor.ts")).doctor(options));
}
