/**
 * These limits are fixed, and each is far above real use. A team or a request that goes past one is refused before
 * anything runs.
 */
export const CAPS = {
  /** The size of the file of a team, a playbook or instructions. */
  teamFileBytes: 4 * 1024 * 1024,
  /** YAML aliases in one file. */
  yamlAliases: 100,
  /** How deeply such a file may nest. */
  nestingLevels: 64,
  /** How deeply JSON from a model or a tool may nest. It is far less than overflows the stack. */
  dataLevels: 256,
  /** The length of a request. */
  requestChars: 4_000_000,
  /** Constraints in one brief. */
  constraints: 200,
  /** The length of a constraint, amendment, answer, reason or feedback, or of the JSON that is sent to a run. */
  textChars: 1_000_000,
  /** Keys in a run's context. */
  contextKeys: 32,
  /** The length of each of their values. */
  contextValueChars: 1000,
  /** Attachments in one brief. */
  attachments: 20,
  /** The length of an attachment's name. */
  attachmentNameChars: 255,
  /** The size of all attachments together. As base64 they then fit the body of an HTTP request. */
  attachedBytes: 10_000_000,
  /** The size of one picture. That is 5 MB as base64, the most that every model service takes. */
  pictureBytes: 3_750_000,
  /** The length of each side of a picture. */
  picturePixels: 8000,
  /** Pictures in one tool result. */
  picturesPerResult: 8,
  /** Pages of an attached PDF. */
  pdfPages: 100,
  /** Steps in a plan, or items in a list. */
  planSteps: 10_000,
  /** How many teams may work inside one another, below the run's own. */
  teamLevels: 8,
  /** Tool calls in one reply. */
  callsPerReply: 256,
  /** How many of one reply's calls run at a time. */
  callsAtOnce: 16,
  /**
   * The longest duration, since Node's timers overflow a little above it. `retain`, `expires`, `per`, `reuse` and the
   * times of a `wait` may be longer.
   */
  durationMs: 24 * 24 * 60 * 60 * 1000,
  /** How much of one tool result a model is shown at a time. */
  shownResultChars: 30_000,
  /** How much of one tool result is kept in the log. */
  storedResultChars: 2_000_000,
  /** How much of all the results of one reply is kept in the log. */
  storedReplyChars: 8_000_000,
  /** Memories that are shown at one step of a playbook. */
  memoriesPerStep: 20,
  /** Models in a role's `fallback`. */
  fallbacks: 8,
  /** The longest `Retry-After` of a model service that is heeded. */
  retryAfterMs: 60 * 60 * 1000,
  /** Files in a role's `include`. */
  includedFiles: 100,
  /** Skills of a repository that an agent is told of. */
  skills: 200,
} as const;
