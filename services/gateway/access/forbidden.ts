import { Refusal } from "../failures.ts";

export const forbidden = (need: string): Refusal =>
  new Refusal(
    403,
    "unauthorized",
    `You may not do that: it takes ${need}.`,
    "Ask whoever keeps this gateway's access file. GET /v1/me shows your groups and grants.",
  );
