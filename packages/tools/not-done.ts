/** A team's module may import another copy of Artel than the process that calls its tools. */
const MARK = Symbol.for("artel.NotDone");

/**
 * Thrown by a function tool that knows its call had no effect. After any other error, the call may have acted.
 *
 * @example
 * if (response.status === 422) throw new NotDone("The bank refuses this amount.");
 */
export class NotDone extends Error {
  override readonly name = "NotDone";

  constructor(message?: string, options?: ErrorOptions) {
    super(message, options);
    Object.defineProperty(this, MARK, { value: true });
  }
}

export const isNotDone = (error: unknown): boolean => error instanceof Error && MARK in error;
