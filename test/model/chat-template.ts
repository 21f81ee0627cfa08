// ChatML with a place for tools, for models whose own template has none. It is written once for each server's template
// language. It forces nothing: the model writes every token of its calls, and the server's own parser finds them.

import { folderNote } from "../../packages/core/prompts/surroundings.ts";

/** `own` is the template that came with the weights. */
export const TEMPLATE_NAMES = ["own", "list", "examples"] as const;
export type TemplateName = (typeof TEMPLATE_NAMES)[number];

const turn = (role: string, text: string) => `<|im_start|>${role}\n${text}<|im_end|>\n`;
const callJson = (name: string, args: string) => `{"name": "${name}", "arguments": ${args}}`;
const toolResult = (text: string) => turn("user", `<tool_response>\n${text}\n</tool_response>`);
const REPLY = "<|im_start|>assistant\n";

interface Style {
  /** What stands before and after the list of tools. */
  tools: [string, string];
  /** What opens a reply's calls, stands between two, and closes them. */
  calls: [string, string, string];
  examples: string;
}

/** As Artel words it. A model this small follows an example only if that has the same parts. */
const briefing = (path: string, question: string) =>
  [
    `<brief>\nRead the file ${path}. ${question}\n</brief>`,
    folderNote({ path: "/tmp/shop", top: { names: ["artel.yaml", path], count: 2 } }, undefined, false),
    "<task>\nCarry out the brief.\n</task>",
  ].join("\n\n");

const example = (path: string, question: string, content: string) =>
  turn("user", briefing(path, question)) +
  turn("assistant", `<tool_call>\n${callJson("read_file", `{"path": "${path}"}`)}\n</tool_call>`) +
  toolResult(content) +
  turn("assistant", content);

const STYLES: Record<Exclude<TemplateName, "own">, Style> = {
  // The form in which SmolLM2-1.7B was trained to call tools, by its model card.
  list: {
    tools: [
      "\n\nYou have access to the following tools:\n<tools>\n",
      `</tools>\n\nTo call tools, reply in this form and with no other text:\n<tool_call>[${callJson("tool_name", '{"argument": "value"}')}]</tool_call>`,
    ],
    calls: ["<tool_call>[", ", ", "]</tool_call>"],
    examples: "",
  },
  // For a model that was never trained to call tools. The examples are about other files than the tests use.
  examples: {
    tools: ["\n\nYou can call these tools:\n", ""],
    calls: ["<tool_call>\n", "\n</tool_call><tool_call>\n", "\n</tool_call>"],
    examples: [
      example("owner.md", "Who owns the shop?", "The shop is owned by a baker."),
      example("hours.csv", "When does it open?", "The shop opens at nine."),
      example("city.txt", "Where is it?", "The shop is in Lisbon."),
    ].join(""),
  },
};

function jinja({ tools, calls: [open, between, close], examples }: Style) {
  const offered = `{% if tools %}{{ '' }}${tools[0]}{% for tool in tools %}{{ tool.function | tojson }}\n{% endfor %}${tools[1]}{% endif %}`;
  const call = callJson("{{ call.function.name }}", "{{ call.function.arguments | tojson }}");
  const made = `{% for call in message.tool_calls %}{% if not loop.first %}{{ '' }}${between}{% endif %}${call}{% endfor %}`;
  return [
    "{% for message in messages %}",
    "{% if message.role == 'system' %}",
    turn("system", `{{ message.content }}${offered}`),
    examples,
    "{% elif message.role == 'tool' %}",
    toolResult("{{ message.content }}"),
    "{% else %}",
    turn(
      "{{ message.role }}",
      `{{ message.content or '' }}{% if message.tool_calls %}${open}${made}{{ '' }}${close}{% endif %}`,
    ),
    "{% endif %}{% endfor %}",
    `{% if add_generation_prompt %}${REPLY}{% endif %}`,
  ].join("");
}

function go({ tools, calls: [open, between, close], examples }: Style) {
  const offered = `{{ if .Tools }}${tools[0]}{{ range .Tools }}{{ json .Function }}\n{{ end }}${tools[1]}{{ end }}`;
  const call = callJson("{{ .Function.Name }}", "{{ .Function.Arguments }}");
  const made = `{{ range $at, $_ := .ToolCalls }}{{ if $at }}${between}{{ end }}${call}{{ end }}`;
  return [
    turn("system", `{{ .System }}${offered}`),
    examples,
    "{{ range .Messages }}",
    '{{ if eq .Role "tool" }}',
    toolResult("{{ .Content }}"),
    '{{ else if ne .Role "system" }}',
    turn("{{ .Role }}", `{{ .Content }}{{ if .ToolCalls }}${open}${made}${close}{{ end }}`),
    "{{ end }}{{ end }}",
    REPLY,
  ].join("");
}

export const templates = (name: TemplateName) =>
  name === "own" ? undefined : { jinja: jinja(STYLES[name]), go: go(STYLES[name]) };
