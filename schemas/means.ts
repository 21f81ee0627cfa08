import { z } from "zod";

/**
 * How an error's remedy is carried out. The remedy itself is a sentence that holds anywhere, and each front end adds
 * its own words for these: a command line, a method, or nothing on a page.
 */
export const Means = z.union([
  z.object({
    /** Something that Artel does on request. */
    action: z.enum([
      "list",
      "show",
      "follow",
      "export",
      "resume",
      "cancel",
      "rebuild",
      "changes",
      "fork",
      "importPlaybook",
      "listMemories",
      "listScripts",
    ]),
    run: z.string().optional(),
  }),
  z.object({
    /** Something that a user chooses. */
    setting: z.enum([
      "data",
      "server",
      "prefix",
      "to",
      "until",
      "model",
      "token",
      "workspace",
      "workspaces",
      "teams",
      "program",
      "restore",
      "noRestore",
    ]),
  }),
]);
export type Means = z.infer<typeof Means>;
