/** Fixed limits on what comes in from outside. Each is far above real use; `docs/team-file.md` lists them. */
export const CAPS = {
  teamFileBytes: 4 * 1024 * 1024,
  yamlAliases: 100,
  nestingLevels: 64,
  /** Of anything that a model or a tool sends. Far less than overflows the stack. */
  dataLevels: 256,
  requestChars: 4_000_000,
  constraints: 200,
  /** A constraint, a person's answer, reason or feedback, or the JSON that is sent to a run. */
  textChars: 1_000_000,
  contextKeys: 32,
  contextValueChars: 1000,
  attachments: 20,
  attachmentNameChars: 255,
  /** Of all attachments together. As base64 they then fit the body of an HTTP request. */
  attachedBytes: 10_000_000,
  /** The most that every model service takes: 5 MB as base64, and 8,000 pixels a side. */
  pictureBytes: 3_750_000,
  picturePixels: 8000,
  picturesPerResult: 8,
  pdfPages: 100,
  /** Also the items of one list. */
  planSteps: 10_000,
  /** How many teams may work inside one another, below the run's own. */
  teamLevels: 8,
  callsPerReply: 256,
  /** How many of one reply's calls run at a time. */
  callsAtOnce: 16,
  /** Node's timers overflow a little above this. */
  durationMs: 24 * 24 * 60 * 60 * 1000,
  /** How much of one tool result a model is shown at a time. */
  shownResultChars: 30_000,
  /** How much of one tool result is kept in the log. */
  storedResultChars: 2_000_000,
  /** The same for all the results of one reply. */
  storedReplyChars: 8_000_000,
  memoriesPerStep: 20,
  fallbacks: 8,
  /** The longest Retry-After that is heeded. */
  retryAfterMs: 60 * 60 * 1000,
  includedFiles: 100,
  skills: 200,
} as const;
