import { randomUUID } from "node:crypto";
import { FencedWriter, Link } from "./driver/index.ts";
import type { Layout } from "./layout.ts";

const proofs: WeakMap<Layout, Promise<boolean>> = new WeakMap();

/** Whether events may go with no transaction. A worker tries that once, and again only if the trial itself failed. */
export function isFencingProven(reads: Link, layout: Layout): Promise<boolean> {
  const proof = proofs.get(layout) ?? prove(new Link(reads.settings), layout);
  proofs.set(layout, proof);
  return proof;
}

async function prove(link: Link, layout: Layout): Promise<boolean> {
  try {
    return await FencedWriter.partitionsFence(
      link,
      `${layout.prefix}.writer-trial-${randomUUID()}`,
      layout.place("signals"),
    );
  } catch {
    // Transactions are safe on any broker.
    proofs.delete(layout);
    return false;
  } finally {
    link.close();
  }
}
