import type { Caller } from "../../../schemas/access.ts";
import { Refusal } from "../failures.ts";
import { shown } from "./invisible.ts";

export const forbidden = ({ groups, problem }: Caller, need: string): Refusal =>
  new Refusal(
    403,
    "unauthorized",
    `You may not do that: it takes ${need}. ${problem ?? `Your groups are ${shown(groups)}.`}`,
    "Ask whoever keeps this gateway's access file. GET /v1/me shows your groups and grants.",
  );
