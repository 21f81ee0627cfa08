import { z } from "zod";
import { Means } from "./means.ts";
import { Name } from "./names.ts";

export const DoctorRequest = z.strictObject({ team: Name.optional() });

export const DoctorCheck = z.object({
  kind: z.enum(["node", "data", "git", "repository", "sandbox", "team", "model", "agent", "mcp"]),
  /** The model, the MCP server or the team. */
  name: z.string().optional(),
  /** A `warning` is about something that the team can do without. */
  status: z.enum(["ok", "warning", "failed"]),
  text: z.string(),
  remedy: z.string().optional(),
  means: z.array(Means).optional(),
});
export type DoctorCheck = z.infer<typeof DoctorCheck>;

export const DoctorReport = z.object({ ok: z.boolean(), checks: z.array(DoctorCheck) });
export type DoctorReport = z.infer<typeof DoctorReport>;
