import { diagnose } from "../../../packages/core/diagnosis/index.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import { Diagnosis } from "../../../schemas/diagnosis.ts";
import { type Api, json, RunParams, route } from "../api.ts";
import type { Backend } from "../backend.ts";

const diagnosis = route("get", "/v1/runs/{id}/diagnosis", "diagnoseRun", {
  summary: "Find what a run's log shows to have gone wrong. It calls no model.",
  request: { params: RunParams },
  responses: { 200: json(Diagnosis, "The findings, of which a sound run has none.") },
});

export function addDiagnosisRoute(api: Api, { runs }: Backend): void {
  api.openapi(diagnosis, async (c) => {
    const { id } = c.req.valid("param");
    return c.json(diagnose(await readLog(runs, id), id), 200);
  });
}
