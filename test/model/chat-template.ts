// ChatML with tool calls in the Hermes style, written once for each server's template language.
//
// The smallest model was never trained to call tools, and its own template has no place for them. So the template
// opens with worked examples, on other files than the tests use. It forces nothing: the model writes every token of
// its calls, and the server's own parser finds them.

const turn = (role: string, text: string) => `<|im_start|>${role}\n${text}<|im_end|>\n`;
const toolCall = (name: string, args: string) => `<tool_call>\n{"name": "${name}", "arguments": ${args}}\n</tool_call>`;
const toolResult = (text: string) => turn("user", `<tool_response>\n${text}\n</tool_response>`);

const example = (path: string, question: string, content: string) =>
  turn("user", `<brief>\nRead the file ${path}. ${question}\n</brief>\n\n<task>\nCarry out the brief.\n</task>`) +
  turn("assistant", toolCall("read_file", `{"path": "${path}"}`)) +
  toolResult(content) +
  turn("assistant", content);

const EXAMPLES = [
  example("owner.md", "Who owns the shop?", "The shop is owned by a baker."),
  example("hours.csv", "When does it open?", "The shop opens at nine."),
  example("city.txt", "Where is it?", "The shop is in Lisbon."),
].join("");

const TOOLS = "\n\nYou can call these tools:\n";
const REPLY = "<|im_start|>assistant\n";

export const JINJA_TEMPLATE = [
  "{% for message in messages %}",
  "{% if message.role == 'system' %}",
  turn(
    "system",
    `{{ message.content }}{% if tools %}{{ '' }}${TOOLS}{% for tool in tools %}{{ tool.function | tojson }}\n{% endfor %}{% endif %}`,
  ),
  EXAMPLES,
  "{% elif message.role == 'tool' %}",
  toolResult("{{ message.content }}"),
  "{% else %}",
  turn(
    "{{ message.role }}",
    `{{ message.content or '' }}{% for call in message.tool_calls or [] %}${toolCall("{{ call.function.name }}", "{{ call.function.arguments | tojson }}")}{% endfor %}`,
  ),
  "{% endif %}{% endfor %}",
  `{% if add_generation_prompt %}${REPLY}{% endif %}`,
].join("");

export const GO_TEMPLATE = [
  turn("system", `{{ .System }}{{ if .Tools }}${TOOLS}{{ range .Tools }}{{ json .Function }}\n{{ end }}{{ end }}`),
  EXAMPLES,
  "{{ range .Messages }}",
  '{{ if eq .Role "tool" }}',
  toolResult("{{ .Content }}"),
  '{{ else if ne .Role "system" }}',
  turn(
    "{{ .Role }}",
    `{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}${toolCall("{{ .Function.Name }}", "{{ .Function.Arguments }}")}{{ end }}{{ end }}`,
  ),
  "{{ end }}{{ end }}",
  REPLY,
].join("");
