import { Option } from "commander";
import type { ServeOptions } from "../../gateway/serve.ts";
import { embeddedStore, kafkaStore } from "../../gateway/stores.ts";
import type { Terms } from "../../protocols/terms.ts";
import { type Command, type GlobalOptions, notBlank, stopSignal, wholeNumber, withoutServer } from "../action.ts";
import { type KafkaOptions, onKafka } from "../kafka-options.ts";
import { print, toJson } from "../output.ts";
import { withTerms } from "../terms-options.ts";

interface Options extends GlobalOptions, Terms {
  readonly teams?: string;
  readonly access?: string;
  readonly port: number;
  readonly host: string;
  readonly workspaces: string;
}

const DEFAULT_PORT = 8080;
const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

const SERVICE_OUTPUT =
  "It prints its address on standard output, and logs JSON lines on standard error. " +
  "On SIGTERM or Ctrl-C it stops listening, closes its streams, and gives other requests 5 seconds.";

const MADE_TOKEN =
  "With neither ARTEL_TOKEN nor --access, it makes a token once a team's agents could reach it: a team with an " +
  "outside agent, with `bash` or `save_script` and the network or no sandbox, or with `fetch_url` and this " +
  "server in `fetch.allow`. A team counts when its file is added or changed. The server then prints its address " +
  "with the token, and wants that token until it stops.";

const teamsOption = (): Option => new Option("--teams <dir>", "the folder of team files").argParser(notBlank);

const accessOption = (): Option =>
  new Option("--access <file>", "who may do what, by your OpenID provider's groups").argParser(notBlank);

const listening = (command: Command, port: number): Command =>
  withTerms(withoutServer(command))
    .option("--port <n>", "the port to listen on; 0 picks a free one", wholeNumber(0, 65_535), port)
    .option(
      "--host <host>",
      "the address to listen on; any but loopback wants ARTEL_TOKEN or --access",
      notBlank,
      "127.0.0.1",
    )
    .option("--workspaces <dir>", "where each run gets a folder of its own", notBlank, "workspaces");

const settings = (service: string, options: Options): ServeOptions => ({
  ...options,
  service,
  terms: { allowReplies: options.allowReplies, mcpWait: options.mcpWait },
  env: process.env,
  stop: stopSignal(),
  onListening: (url) => print(options.json ? toJson({ url }) : `Artel is at ${url}`),
});

async function openBrowser(url: string): Promise<void> {
  const { spawn } = await import("node:child_process");
  // The address has been printed, so a machine without a browser loses nothing.
  spawn(OPENERS[process.platform] ?? "xdg-open", [url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

export function registerServe(program: Command): void {
  listening(program.command("serve").addOption(teamsOption().makeOptionMandatory()), DEFAULT_PORT)
    .addOption(accessOption())
    .description("serve the HTTP API and the console, and do the runs' work, in one process")
    .details(
      "It takes up the runs that an earlier server left. It works on 1,000 runs at once. Those that wait for a " +
        "model do not count, up to 10,000 in all.",
      SERVICE_OUTPUT,
      "It then lets the `once` calls in flight finish, and exits 0. A second signal ends it at once, which loses " +
        "nothing that is logged.",
      MADE_TOKEN,
      "It also makes one when a run of such a team goes on, and before a command starts that a person has allowed " +
        "to use the network or to run with no sandbox.",
    )
    .does(async (options: Options) => {
      const { serve } = await import("../../gateway/serve.ts");
      await serve(settings("artel-serve", options), embeddedStore);
    });

  listening(onKafka(program.command("gateway").addOption(teamsOption().makeOptionMandatory())), DEFAULT_PORT)
    .addOption(accessOption())
    .description("serve the HTTP API and the console for runs on Kafka")
    .details("The runs' work is done by `artel worker`.", SERVICE_OUTPUT, MADE_TOKEN)
    .does(async (options: Options & KafkaOptions) => {
      const { serve } = await import("../../gateway/serve.ts");
      await serve(settings("artel-gateway", options), kafkaStore(options.kafka, options.prefix));
    });

  listening(program.command("ui").addOption(teamsOption()), 0)
    .description("open the console on the local runs")
    .details("It serves and works as `serve` does, opens a browser, and makes a token unless ARTEL_TOKEN is set.")
    .option("--no-open", "only print its address")
    .does(async (options: Options & { readonly open: boolean }) => {
      const { serve } = await import("../../gateway/serve.ts");
      const base = settings("artel-ui", options);
      const onListening = (url: string): void => {
        base.onListening(url);
        if (options.open && process.stdout.isTTY) void openBrowser(url);
      };
      await serve({ ...base, onListening, needsToken: true }, embeddedStore);
    });
}
