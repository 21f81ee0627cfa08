interface MarkdownNode {
  readonly type: string;
  readonly value?: string;
  readonly position?: { readonly start: { readonly offset?: number }; readonly end: { readonly offset?: number } };
  children?: MarkdownNode[];
}

/** Emphasis that begins or ends inside a name, or is one, as in `__init__.py`, `*.js and *.ts` or `2*3*4`. */
const isOfName = (before: string, written: string, after: string): boolean =>
  /[\w/]/.test(before) || /^\.?\w/.test(after) || /^(?:__\w+__$|\*\.\w)/.test(written);

function restore(node: MarkdownNode, source: string): MarkdownNode {
  const start = node.position?.start.offset ?? 0;
  const end = node.position?.end.offset ?? 0;
  const isEmphasis = node.type === "emphasis" || node.type === "strong";
  const written = source.slice(start, end);
  if (isEmphasis && isOfName(source.charAt(start - 1), written, source.slice(end, end + 2)))
    return { type: "text", value: written };
  if (node.children) node.children = node.children.map((child) => restore(child, source));
  return node;
}

/** A plugin for remark, which would drop the stars and underscores of such names. */
export const keepNames =
  () =>
  (tree: MarkdownNode, file: unknown): void =>
    void restore(tree, String(file));
