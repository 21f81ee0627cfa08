/** An HTTP request whose answer may take long. */
export interface Exchange {
  readonly request: Request;
  /** Aborts when the connection is done with, whether or not the answer was complete. */
  readonly left: AbortSignal;
  /** Aborts when the gateway stops, or the caller's token expires. What is sent soon after still arrives. */
  readonly stopping: AbortSignal;
}
