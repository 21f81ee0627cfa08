import { DoctorReport, DoctorRequest } from "../../../schemas/doctor.ts";
import { type Api, body, json, route } from "../api.ts";
import type { Backend } from "../backend.ts";

const doctor = route("post", "/v1/doctor", "doctor", {
  summary: "Try this machine and, with a team, its MCP servers and one small call to each of its models.",
  request: { body: body(DoctorRequest) },
  responses: { 200: json(DoctorReport, "Each check, with a remedy where it failed.") },
});

export function addDoctorRoutes(api: Api, { teams, data }: Backend): void {
  api.openapi(doctor, async (c) => {
    const { team: name } = c.req.valid("json");
    const team = name === undefined ? undefined : await teams.named(name);
    const { examine, reportOf } = await import("../../../packages/doctor/index.ts");
    return c.json(reportOf(await examine({ team, data, signal: c.req.raw.signal })), 200);
  });
}
