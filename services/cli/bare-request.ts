import { Command } from "./action.ts";

/** Makes `artel "REQUEST"` into `artel run "REQUEST"`. Without a space it may be a mistyped command, and is left alone. */
export function withRunCommand(program: Command, args: string[]): string[] {
  // It only tells the options' values from the arguments.
  const reader = new Command();
  const run = program.commands.find((command) => command.name() === "run");
  for (const { flags } of [...program.options, ...(run?.options ?? [])]) reader.option(flags.replace(/<(.*)>/, "[$1]"));
  const [first = ""] = reader.parseOptions(args).operands;
  return /\S\s+\S/.test(first) ? ["run", ...args] : args;
}
