/** Whether a line of a command's output reports a failure. */
export const reportsFailure = (line: string): boolean => /\bnot ok\b|\bFAIL|\berror\b/i.test(line);
