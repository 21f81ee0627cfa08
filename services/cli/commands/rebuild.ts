import { ArtelError } from "../../../schemas/errors.ts";
import type { Command, GlobalOptions } from "../action.ts";
import { type KafkaOptions, onKafka } from "../kafka-options.ts";
import { note, print, printJson } from "../output.ts";

export function registerRebuild(program: Command): void {
  onKafka(program.command("rebuild"), { isOptional: true })
    .description("make every projection in the data folder again from the log")
    .does(async ({ kafka, prefix, data, server, json }: GlobalOptions & Partial<KafkaOptions>) => {
      if (server)
        throw new ArtelError("invalid_request", "`rebuild` works on a data folder.", "Run it there, without --server.");
      const runs = kafka ? await rebuildKafka(data, kafka, prefix as string) : await rebuildEmbedded(data);
      if (json) printJson({ runs });
      else print(`Rebuilt agents.db and the list of ${runs} ${runs === 1 ? "run" : "runs"}.`);
    });
}

async function rebuildKafka(data: string, brokers: string, prefix: string): Promise<number> {
  const { rebuildFromKafka } = await import("../../../packages/sdk/kafka.ts");
  const { runs, inUse } = await rebuildFromKafka({ data, brokers, prefix, env: process.env });
  for (const path of inUse)
    note(`warning: A live gateway holds ${path}. Stop it and rebuild again to replace that one.`);
  return runs;
}

async function rebuildEmbedded(data: string): Promise<number> {
  const { openEmbedded } = await import("../../../packages/sdk/embedded.ts");
  const runs = openEmbedded({ data });
  try {
    await (await runs.host.adapters).knowledge.rebuild();
    return runs.store.rebuild();
  } finally {
    await runs.close();
  }
}
