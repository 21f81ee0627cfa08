import { EmbeddedLibraryLog } from "../../log/embedded/library-log.ts";
import { Library } from "../../playbooks/index.ts";
import type { LibraryLog } from "../../runtime/library-log.ts";

export type { Library, LibraryService } from "../../playbooks/index.ts";

export interface LibraryOptions {
  /** The data folder, where `agents.db` lies. */
  readonly data: string;
  /** By default a file in the data folder. Closing the library closes it. */
  readonly log?: LibraryLog | undefined;
}

/** Playbooks, memories and saved scripts. No file is opened until the first use. */
export const openLibrary = ({ data, log = new EmbeddedLibraryLog(data) }: LibraryOptions): Library =>
  new Library(log, data);
