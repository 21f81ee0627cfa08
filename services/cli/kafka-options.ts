import { Option } from "commander";
import { type Command, notBlank } from "./action.ts";
import { helpOn, KAFKA_VARIABLES } from "./help-topics.ts";

export interface KafkaOptions {
  readonly kafka: string;
  readonly prefix: string;
}

/** Adds `--kafka` and `--prefix`. TLS and SASL are set by the ARTEL_KAFKA_* variables. */
export const onKafka = (command: Command, { isOptional = false } = {}): Command =>
  command
    .addOption(
      new Option("--kafka <brokers>", "HOST:PORT of a broker, or several with commas")
        .argParser(notBlank)
        .makeOptionMandatory(!isOptional),
    )
    .option("--prefix <name>", "names the topics", notBlank, "artel")
    .addHelpText("after", helpOn(KAFKA_VARIABLES));
