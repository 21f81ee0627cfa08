import { expect, test } from "vitest";
import { askingParts } from "./request-parts.ts";
import { requirementsOf } from "./requirements.ts";

const FENCE = "```";
const ISSUE = `# Export crashes on an empty list

Hi there,

<!-- Search the open issues
first. -->
**Describe the bug**
The export throws when there are no rows.

### Steps to reproduce
1. Make an empty list
2. Click Export

### Expected behavior
- A file with only the header is written.
- The exit code is 0.

### Relevant log output
${FENCE}shell
TypeError: rows[0] is undefined

    at write (export.js:12:3)
${FENCE}

### Version
2.4.1

**Desktop (please complete the following information):**
 - OS: macOS 14
 - Terminal: iTerm
 - Node: must still work on 18

Update the changelog.

### Additional context
_No response_

- [x] I have searched the existing issues

Thanks!`;

test("of a pasted issue, only what asks for something is left", () => {
  expect(askingParts(ISSUE)).toEqual([
    "Export crashes on an empty list",
    "The export throws when there are no rows.",
    "A file with only the header is written.",
    "The exit code is 0.",
    "Node: must still work on 18",
    "Update the changelog.",
  ]);
});

test.each([
  ["Fix the crash.\n\nOS: macOS 14\nNode: 20.1\n\nThanks in advance! 🙏", ["Fix the crash."]],
  [`It crashes.\n\n${FENCE}\nError: no\n    at f (a.js:1:1)\n${FENCE}`, ["It crashes."]],
  ["Make an image with:\n- OS: Debian 12\n- Python: 3.12", ["Make an image with:", "OS: Debian 12", "Python: 3.12"]],
  ["Release it.\n\nVersion: 2.0.0", ["Release it.", "Version: 2.0.0"]],
  [
    "Refund me.\n\nOrder: 123\n\nThanks, and mail me the receipt.",
    ["Refund me.", "Order: 123", "Thanks, and mail me the receipt."],
  ],
  [
    `Make this pass:\n\n${FENCE}\nf(1)\n\n# two\nf(2)\n${FENCE}`,
    [`Make this pass:\n${FENCE}\nf(1)\n\n# two\nf(2)\n${FENCE}`],
  ],
  [`## Expected output\n${FENCE}\n42\n${FENCE}`, [`${FENCE}\n42\n${FENCE}`]],
  ["## Expected\nError: no rows\n\nOS: macOS 14", ["Error: no rows"]],
  ["Requirements:\n- OS: Debian 12", ["OS: Debian 12"]],
  ["Thanks!", ["Thanks!"]],
])("%j", (request, parts) => {
  expect(askingParts(request)).toEqual(parts);
});

test("a run of the first wording keeps its requirements", () => {
  const brief = { request: "Fix it.\n\nThanks!", constraints: [] };
  expect([requirementsOf({ ...brief, wording: 1 }).length, requirementsOf(brief).length]).toEqual([2, 1]);
});
