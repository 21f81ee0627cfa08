import { parse } from "yaml";
import type { z } from "zod";
import { readTextFile } from "../../../packages/teams/text-file.ts";
import { AccessFile } from "../../../schemas/access.ts";
import { CAPS } from "../../../schemas/caps.ts";
import { ArtelError, messageOf } from "../../../schemas/errors.ts";
import { isSafeAddress } from "./local.ts";

function faultOf(issue: z.core.$ZodIssue): string {
  const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
  return `${issue.path.join(".") || "the file"}: ${message}`;
}

export async function readAccessFile(path: string): Promise<AccessFile> {
  const invalid = (faults: readonly string[]): ArtelError =>
    new ArtelError(
      "invalid_request",
      `The access file ${path} cannot be used:\n${faults.map((fault) => `  ${fault}`).join("\n")}`,
      "Mend that, and start again. docs/access.md has an example.",
    );
  const text = await readTextFile(path, { what: "access file", maxBytes: CAPS.teamFileBytes, code: "invalid_request" });
  let value: unknown;
  try {
    value = parse(text, { logLevel: "error" });
  } catch (error) {
    throw invalid([messageOf(error)]);
  }
  const { data, error } = AccessFile.safeParse(value);
  if (error) throw invalid(error.issues.map(faultOf));
  if (!isSafeAddress(data.oidc.issuer))
    throw invalid(["oidc.issuer: use https, or its keys could be forged on the way"]);
  return data;
}
