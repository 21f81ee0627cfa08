/** A file is written under this name, beside its place, and then moved there. After a crash, the name finds it. */
export const draftName = (writer: string, number: number): string => `.artel-${writer}-${number}.tmp`;

/** The first release gave its drafts random names, and a merge's were all `.artel-merging`. */
export const isDraft = (path: string): boolean => /(^|\/)\.artel-([\w-]+\.tmp|merging)$/.test(path);
