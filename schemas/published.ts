import { z } from "zod";
import { AccessFile } from "./access.ts";
import { Command } from "./commands.ts";
import { Envelope, EVENT_DATA } from "./events.ts";
import { Playbook } from "./playbook.ts";
import { Summary } from "./summary.ts";
import { TeamFile } from "./team-file.ts";

/** The files of `schemas/json`, by path. As input schemas, they leave room for the fields that later releases add. */
export function publishedSchemas(describe: (name: string, schema: object) => object): Map<string, string> {
  const schemas: [string, z.ZodType][] = [
    ["team-file", TeamFile],
    ["access-file", AccessFile],
    ["playbook", Playbook],
    ["summary", Summary],
    ["command", Command],
    ["event", Envelope],
    ...Object.entries(EVENT_DATA).map(([type, data]): [string, z.ZodType] => [`events/${type}`, data]),
  ];
  const render = (name: string, schema: z.ZodType): string => {
    const title = name.replace("events/", "The data of ");
    // Several commands carry a whole team.
    const reused = schema === Command ? "ref" : "inline";
    return `${JSON.stringify({ title, ...describe(name, z.toJSONSchema(schema, { io: "input", reused })) }, null, 2)}\n`;
  };
  return new Map(schemas.map(([name, schema]) => [`${name}.json`, render(name, schema)]));
}
