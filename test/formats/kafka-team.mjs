// The team of the Kafka fixtures, and its scripted replies. It changes no file, so any folder can be its workspace.
export const PREFIX = "fixture";
export const LARGE_CHARS = 1_200_000;

export const PLAYBOOK = {
  name: "audit",
  steps: [
    { id: "fetch", goal: "Fetch the ledger.", actions: "", tools: ["ledger"], success: "" },
    { id: "confirm", goal: "Confirm the currency.", actions: "", tools: [], success: "" },
  ],
};

export const TEAM = {
  name: "books",
  model: "openai/scripted",
  sandbox: "none",
  lead: "auditor",
  roles: { auditor: { tools: ["ledger", "ask_user", "remember"], playbook: "audit" } },
  tools: { ledger: { command: ["node", "-p", `"entry ".repeat(${LARGE_CHARS / 6})`], effect: "none" } },
};

const done = [["step_done", { evidence: "It is here." }]];
const REPLIES = [
  [["ledger", {}]],
  [["remember", { tldr: "The ledger is long", detail: "Read only its end." }]],
  done,
  [["ask_user", { question: "Which currency?" }]],
  done,
  "The books are sound.",
];

export const booksReply = ({ turn }) => REPLIES[turn];
export const isLastTurn = ({ turn }) => turn === REPLIES.length - 1;
