import { Command, type ParseOptionsResult } from "commander";

/** No argument can hold this character, so it marks one safely. */
const MASK = "\0";

const isProse = (arg: string): boolean => arg.startsWith("-") && /\s/.test(arg) && !/^--[\w-]+=/.test(arg);
const unmask = (args: string[]): string[] => args.map((arg) => arg.replace(MASK, ""));

/** Takes text such as "- first point" for an argument, where commander would call it an unknown option. */
export class ProseCommand extends Command {
  override parseOptions(args: string[]): ParseOptionsResult {
    const takesValue = (flag: string | undefined): boolean =>
      flag !== undefined && this.options.some(({ required, short, long }) => required && [short, long].includes(flag));
    const masked = args.map((arg, at) => (isProse(arg) && !takesValue(args[at - 1]) ? MASK + arg : arg));
    const { operands, unknown } = super.parseOptions(masked);
    return { operands: unmask(operands), unknown: unmask(unknown) };
  }
}
