import type { Undone } from "../../../schemas/api.ts";
import type { OpenChanges } from "./patches.ts";

export interface UndoOptions {
  readonly redo?: boolean | undefined;
  /** Only the latest message or follow-up that changed files. */
  readonly last?: boolean | undefined;
  /** Who asks for it. */
  readonly by?: string | undefined;
  /** An undo that is asked for again under this id does nothing. */
  readonly command?: string | undefined;
}

/** What runs did to their files, as the command line sees it, whether they are local or a gateway's. */
export interface ChangeService {
  changes(run: string, query?: { readonly step?: string | undefined }): Promise<OpenChanges>;
  undo(run: string, options?: UndoOptions): Promise<Undone>;
}
