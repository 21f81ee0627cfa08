import { Help } from "commander";
import { EXIT } from "./exit.ts";

/** A list that `--help` prints after the options. The reference has it too. */
export interface Topic {
  readonly title: string;
  readonly entries: Readonly<Record<string, string>>;
}

export const EXIT_CODES: Topic = {
  title: "Exit codes",
  entries: {
    [EXIT.ok]: "The run completed, or the command did what was asked.",
    [EXIT.failed]: "The run failed or was cancelled, or the disk or the server failed.",
    [EXIT.usage]: "The usage, the team file or the log is wrong, a key is missing, or a live process owns the run.",
    [EXIT.waiting]: "The run waits for data, for over a minute, or for a person with no terminal to ask on.",
    [EXIT.interrupted]: "Ctrl-C, SIGTERM or a hang-up interrupted it. `resume` goes on.",
  },
};

/** Those that stand for an option are shown with it. */
export const VARIABLES: Topic = {
  title: "Environment variables",
  entries: {
    ARTEL_TOKEN:
      "The bearer token that a server wants, and that --server sends. Without it, --server uses the token in the " +
      "address, or the one that the server made and left under `tokens` in its data folder.",
    ARTEL_MODEL: "A model for every role, as with --model. On a server it holds for every team.",
    ARTEL_OPENAI_API: "Which of its APIs the provider `openai` speaks: `responses` or `chat`.",
    ARTEL_LOG_LEVEL:
      "How much a server logs. The default is `info`, and `debug` adds the GETs that succeed. " +
      "Bodies and headers are never logged.",
    ARTEL_DEBUG: "Adds the stack trace to an error.",
  },
};

export const KAFKA_VARIABLES: Topic = {
  title: "Environment variables for Kafka",
  entries: {
    ARTEL_KAFKA_TLS: "`true` for TLS with Node's own authorities. Any of the next three turns it on too.",
    ARTEL_KAFKA_TLS_CA: "A PEM file of the authorities to trust.",
    ARTEL_KAFKA_TLS_CERT: "A PEM file of the client's certificate.",
    ARTEL_KAFKA_TLS_KEY: "A PEM file of that certificate's key.",
    ARTEL_KAFKA_SASL: "`plain`, `scram-sha-256`, `scram-sha-512` or `oauthbearer`.",
    ARTEL_KAFKA_USERNAME: "The user, for `plain` and `scram`.",
    ARTEL_KAFKA_PASSWORD: "That user's password.",
    ARTEL_KAFKA_TOKEN_FILE: "A file that holds the token for `oauthbearer`. It is read at each sign-in.",
    ARTEL_KAFKA_SASL_EXTENSIONS: "What goes with that token, such as `logicalCluster=ID,identityPoolId=ID`.",
    ARTEL_KAFKA_PARTITIONS: "Partitions of new topics, by default 12. No more workers than that can have work.",
    ARTEL_KAFKA_REPLICAS: "Replicas of new topics, by default 3, or as many as there are brokers.",
  },
};

export const helpOn =
  ({ title, entries }: Topic) =>
  (): string => {
    const help = new Help();
    help.prepareContext({ helpWidth: process.stdout.columns });
    const width = Math.max(...Object.keys(entries).map((name) => name.length));
    const items = Object.entries(entries).map(([name, text]) => help.formatItem(name, width, text, help));
    return `\n${title}:\n${items.join("\n")}`;
  };
