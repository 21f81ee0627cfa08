import type { Event } from "../../../schemas/types.ts";
import { type EndedCall, hasEffect } from "./ended-call.ts";

/** What an agent handed in. Equal fields mean equal work, but the reverse need not hold. */
export interface Version {
  readonly seq: number;
  readonly files: string;
  /** Its files, its output, and whatever else it did. */
  readonly whole: string;
}

/** Follows one agent's work. The log has hashes of what the file tools wrote, so any other change makes a version new. */
export class Versions {
  readonly all: Version[] = [];
  readonly #written: Map<string, string> = new Map();
  #unknownFilesSeq = 0;
  #otherEffectSeq = 0;
  /** A change whose call has yet to end. */
  #changedSeq = 0;

  /** Work whose content the log does not have, such as a child's. */
  noteUnknown(seq: number): void {
    this.#unknownFilesSeq = seq;
  }

  noteChange(seq: number): void {
    this.#unknownFilesSeq = this.#changedSeq || this.#unknownFilesSeq;
    this.#changedSeq = seq;
  }

  /** A merge brings what the file tools wrote, and what any command did in the worktree. */
  noteMerge({ seq, data }: Event<"workspace.changed">, startedSeq: number): void {
    if (this.#otherEffectSeq > startedSeq || data.paths.some((path) => !this.#written.has(path))) this.noteUnknown(seq);
  }

  noteCall({ seq, data }: Event<"tool.completed">, call: EndedCall): void {
    if (!hasEffect(call)) return;
    if (data.seen && (call.name === "write_file" || call.name === "edit_file")) {
      for (const [path, hash] of Object.entries(data.seen)) this.#written.set(path, hash);
      if (this.#changedSeq === seq - 1) this.#changedSeq = 0;
    } else this.#otherEffectSeq = seq;
  }

  add({ seq, data }: Event<"task.completed">): Version {
    this.noteChange(0);
    const files = JSON.stringify([this.#unknownFilesSeq, [...this.#written]]);
    const version = { seq, files, whole: JSON.stringify([files, this.#otherEffectSeq, data.output]) };
    this.all.push(version);
    return version;
  }
}
