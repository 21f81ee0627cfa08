import { Command } from "./action.ts";
import { canConverse } from "./progress/has-screen.ts";

/**
 * Makes `artel "REQUEST"` into `artel run "REQUEST"`. Without a space it may be a mistyped command, and is left alone.
 * On a terminal, a bare `artel` is `artel run`, which then asks for the request.
 */
export function withRunCommand(program: Command, args: string[]): string[] {
  // It only tells the options' values from the arguments.
  const reader = new Command();
  const run = program.commands.find((command) => command.name() === "run");
  for (const { flags } of [...program.options, ...(run?.options ?? [])]) reader.option(flags.replace(/<(.*)>/, "[$1]"));
  const { operands, unknown } = reader.parseOptions(args);
  const { version, json } = reader.opts();
  const isConversation = operands.length + unknown.length === 0 && !version && !json && canConverse();
  return isConversation || /\S\s+\S/.test(operands[0] ?? "") ? ["run", ...args] : args;
}
