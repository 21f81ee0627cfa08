// Scripted replies that take each example to its end. They depend only on the request, so they serve a resume too.
import { featureReply } from "../../examples/scripted/feature-replies.mjs";

/** Replies in the examples' form, for the model server of the tests. */
export const asScript = (replyTo) => (asked) => {
  const reply = replyTo(asked);
  return typeof reply === "string" ? { text: reply } : { calls: reply.map(([name, args]) => ({ name, args })) };
};

const done = [["step_done", { evidence: "The tools say so." }]];
const note = (document, text) => ["stage_notes", { document, notes: [{ text, quote: text, tags: ["ops"] }] }];
const NOTES = [
  ["backups.md", "on-call.md", "releases.md"].map((name) => ["fetch_document", { name }]),
  [
    ["fetch_document", { name: "on-call.md", site: "mirror" }],
    ["remember", { tldr: "on-call.md is only on the mirror", detail: "" }],
  ],
  done,
  [
    note("backups.md", "Backups are kept for 35 days."),
    note("on-call.md", "A shift lasts one week"),
    note("releases.md", "Релизы выходят по вторникам."),
  ],
  done,
  done,
  [["migrate", {}]],
  done,
];

const questions = {
  background: "How do they work?",
  evidence: "What is measured?",
  objections: "What do critics say?",
};
const CONTENT = {
  "Decide the article's title": [
    ["finish", { result: { title: "Pumps", sections: ["All"], questions, path: "articles/heating/pumps.md" } }],
  ],
  "Answer your own question": [["finish", { result: "A scripted finding.", assumptions: ["No source was read."] }]],
  "Check the article's facts": "1. Nothing is sourced.",
  "Write in Markdown": `# Pumps\n\n${"A scripted sentence. ".repeat(300)}`,
};

export function exampleReply(asked) {
  if (asked.text.includes("You turn documents into short notes")) return NOTES[asked.turn] ?? "The notes are in.";
  return Object.entries(CONTENT).find(([words]) => asked.text.includes(words))?.[1] ?? featureReply(asked);
}

/** The last call of a run, in which the recording kills it. */
export const isLastCall = ({ tools, turn, text }) =>
  tools.includes("verify") || (text.includes("into short notes") && turn === NOTES.length);
