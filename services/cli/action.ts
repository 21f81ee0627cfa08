import { InvalidArgumentError } from "commander";
import { ArtelError } from "../../schemas/errors.ts";
import { ProseCommand } from "./prose-command.ts";

export interface GlobalOptions {
  /** As given, so it may be relative. */
  readonly data: string;
  readonly server?: string | undefined;
  readonly json?: boolean | undefined;
}

export class Command extends ProseCommand {
  override createCommand(name?: string): Command {
    return new Command(name);
  }

  /** Adds paragraphs to its own help and to the reference. The list of commands keeps the short description. */
  details(...paragraphs: string[]): this {
    return this.summary(this.description()).description([this.description(), ...paragraphs].join("\n\n"));
  }

  /** Options come first, global ones included, and a returned number is the exit code. */
  does<Options extends GlobalOptions, Operands extends unknown[]>(
    handler: (options: Options, ...operands: Operands) => Promise<unknown>,
  ): this {
    return this.action(async () => {
      const code = await handler(this.optsWithGlobals() as Options, ...(this.processedArgs as Operands));
      if (typeof code === "number") process.exitCode = code;
    });
  }

  /** As `does`, with a service that is opened for the handler and closed after it. */
  doesWith<Service extends { close(): Promise<void> }, Options extends GlobalOptions, Operands extends unknown[]>(
    open: (options: GlobalOptions) => Promise<Service>,
    handler: (service: Service, options: Options, ...operands: Operands) => Promise<unknown>,
  ): this {
    return this.does(async (options: Options, ...operands: Operands) => {
      const service = await open(options);
      return handler(service, options, ...operands).finally(() => service.close());
    });
  }
}

/** For a service. `ARTEL_SERVER` is let pass, since it may be set for the shell's other commands. */
export const withoutServer = (command: Command): Command =>
  command.hook("preAction", () => {
    if (command.getOptionValueSourceWithGlobals("server") !== "cli") return;
    const remedy = "Leave it out. A gateway serves the console for its runs at its own address.";
    throw new ArtelError("invalid_request", `\`${command.name()}\` does not take --server.`, remedy);
  });

/** A parser for an option that takes a whole number. */
export const wholeNumber =
  (least: number, most: number = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };

/** A parser for an option that may be given several times. */
export const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export function notBlank(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It cannot be empty.");
  return text;
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Aborts at the first Ctrl-C, SIGTERM or hang-up. A second one ends the process at once, which loses nothing logged. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => (stop.signal.aborted ? process.exit(130) : stop.abort()));
  return stop.signal;
}
