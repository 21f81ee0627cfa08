import { z } from "zod";
import type { Team } from "../../../schemas/types.ts";
import { PrivateFile } from "../private-files.ts";
import type { Environment } from "../process/environment.ts";

/** A person's word on starting these very servers from this very file. */
export const consentTo = (servers: Team["mcp"], env: Environment): PrivateFile<boolean> =>
  new PrivateFile(
    env,
    "servers",
    Object.values(servers).map(({ listed }) => [listed?.file, listed?.name, listed?.digest]),
    z.boolean(),
  );
