import { withItsTeams } from "../../packages/core/team/child-teams.ts";
import { choices, excerpt, quote } from "../../packages/core/text.ts";
import { type Settings, settingsOf } from "../../packages/tools/mcp/settings.ts";
import { signIn } from "../../packages/tools/mcp/sign-in.ts";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { own } from "../../schemas/json.ts";
import type { RecordedServer, Team } from "../../schemas/team.ts";
import { type GlobalOptions, stopSignal } from "./action.ts";
import { likeliestModel } from "./built-in-team.ts";
import { note, print, printJson } from "./output.ts";
import { readTeam, type TeamOptions } from "./read-team.ts";
import { teamFileOf } from "./team-options.ts";

const CAUSE_CHARS = 500;

const invalid = (problem: string, remedy: string): ArtelError => new ArtelError("invalid_request", problem, remedy);

function causeOf(error: unknown): string {
  const cause = (error instanceof Error && error.cause) || error;
  return excerpt(messageOf(cause instanceof AggregateError ? cause.errors[0] : cause), CAUSE_CHARS).replace(
    /\.?$/,
    ".",
  );
}

async function settingsForSignIn(server: RecordedServer, name: string): Promise<Settings> {
  if (server.url === undefined)
    throw invalid(`The MCP server "${name}" is a command, and has no url.`, 'Give it its key in "env".');
  const settings = await settingsOf(server, process.env).catch((error: unknown) => {
    throw invalid(`The MCP server "${name}" cannot be reached.`, messageOf(error));
  });
  if (settings.headers.authorization !== undefined)
    throw invalid(`The MCP server "${name}" is given a token of its own.`, 'Remove "tokenEnv" or that header first.');
  return settings;
}

/** A team and its children may give one name to several servers. */
async function serversToSignInTo(team: Team, name: string): Promise<Settings[]> {
  const teams = withItsTeams(team);
  const servers = teams.flatMap(({ mcp }) => own(mcp, name) ?? []);
  if (servers.length === 0) {
    const names = [...new Set(teams.flatMap(({ mcp }) => Object.keys(mcp)))];
    const remedy = names.length > 0 ? choices(name, names) : 'It has none. Name them under "mcp" in its file.';
    throw invalid(`The team has no MCP server ${quote(name)}.`, remedy);
  }
  const tried = servers.map((server) => settingsForSignIn(server, name));
  const fit = (await Promise.allSettled(tried)).flatMap((each) => (each.status === "fulfilled" ? each.value : []));
  // If none is fit, this rejects with the reason.
  if (fit.length === 0) return Promise.all(tried);
  return [...new Map(fit.map((settings) => [settings.url, settings])).values()];
}

export async function login(options: GlobalOptions & TeamOptions, name: string): Promise<void> {
  if (options.server)
    throw invalid("A login is kept on the machine where it is made.", "Sign in where the runs are worked on.");
  const model = teamFileOf(options) === undefined ? likeliestModel() : undefined;
  const { team } = await readTeam({ ...options, model });
  const wanted = await serversToSignInTo(team, name);

  const stop = stopSignal();
  const show = (url: string): void =>
    note(`To sign in to ${name}, open this address in a browser on this machine:\n${url}`);
  for (const settings of wanted)
    await signIn(settings, process.env, show, stop).catch((error: unknown) => {
      if (stop.aborted)
        throw new ArtelError("interrupted", "Interrupted before you had signed in.", "Nothing was stored.");
      const remedy = 'Try again. If the server has no OAuth, or registers no clients, give it a key in "headers".';
      throw invalid(`Could not sign in to the MCP server "${name}": ${causeOf(error)}`, remedy);
    });
  if (options.json) printJson({ server: name, signedIn: true });
  else print(`Signed in to ${name}.`);
}
