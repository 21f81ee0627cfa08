import { SourceDocument } from "../../../packages/teams/document.ts";
import { readTextFile } from "../../../packages/teams/text-file.ts";
import { AccessFile } from "../../../schemas/access.ts";
import { CAPS } from "../../../schemas/caps.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { findInvisible } from "./invisible.ts";
import { isSafeAddress } from "./local.ts";

export async function readAccessFile(path: string): Promise<AccessFile> {
  const text = await readTextFile(path, { what: "access file", maxBytes: CAPS.teamFileBytes, code: "invalid_request" });
  // Not taken for a plain space: that could give one group's rights to another.
  const invisible = findInvisible(text);
  if (invisible) throw new ArtelError("invalid_request", `${path}:${invisible}`, "Mend the file, and try again.");
  const document = new SourceDocument(text, path, "invalid_request");
  const file = document.parse(AccessFile);
  const { issuer, clientId, clientSecretEnv } = file.oidc;
  if (!isSafeAddress(issuer))
    throw document.error([{ path: ["oidc", "issuer"], message: "Use https, or its keys could be forged on the way." }]);
  if (clientSecretEnv && !clientId)
    throw document.error([{ path: ["oidc", "clientSecretEnv"], message: "Give the clientId that it belongs to." }]);
  return file;
}
