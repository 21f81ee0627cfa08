// What belongs to a person and not to a project. A repository could bring a data folder, so none of this lies there.
import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { z } from "zod";
import type { Environment } from "./process/environment.ts";

export const privateFolder = (env: Environment): string => join(env.HOME || "/", ".config", "artel");

export const digestOf = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex");

/** One value for each key, in a file that only its owner can read. */
export class PrivateFile<Value> {
  readonly path: string;
  readonly #schema: z.ZodType<Value>;

  constructor(env: Environment, folder: string, key: unknown, schema: z.ZodType<Value>) {
    this.path = join(privateFolder(env), folder, `${digestOf(key)}.json`);
    this.#schema = schema;
  }

  /** One that is damaged counts as missing: the person is asked, or signs in, again. */
  read(): Promise<Value | undefined> {
    return readFile(this.path, "utf8")
      .then((text) => this.#schema.parse(JSON.parse(text)))
      .catch(() => undefined);
  }

  async write(value: Value): Promise<void> {
    await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
    const draft = `${this.path}.${randomUUID()}`;
    await writeFile(draft, JSON.stringify(value), { mode: 0o600, flag: "wx" });
    await rename(draft, this.path);
  }
}
