/**
 * A run keeps the wording that it started with, so that its requests can be rebuilt and their cached prefixes last.
 * Since 2, `bash` can ask for the network, a plan can wait and compensate, what only informs is no requirement, an undo withdraws a request,
 * what agents share is marked, and a tool that is withheld stays listed.
 */
export const WORDING = 2;

/** That of a run which records none. */
export const FIRST_WORDING = 1;
