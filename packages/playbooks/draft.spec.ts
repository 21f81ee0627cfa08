import { expect, test } from "vitest";
import { draftPlaybook } from "./draft.ts";

const ids = (markdown) => draftPlaybook(markdown, "AGENTS.md").steps.map(({ id }) => id);

test("each heading below the title is a step, and no text is dropped", () => {
  const markdown = [
    "# Release notes",
    "Be brief.",
    "## 1. Gather changes",
    "Use `read_file`.",
    "```sh",
    "# not a heading",
    "Check: this_is_code",
    "```",
    "### Tags",
    "Newest first.",
    "## Step 2: Publish ##",
    "**Tools:** `bash`, upload",
    "- Success: The page is live.",
    "Check: link_check",
    "Check: that it reads well.",
  ].join("\n");
  expect(draftPlaybook(markdown, "AGENTS.md")).toEqual({
    name: "release-notes",
    lines: [3, 11],
    steps: [
      {
        id: "gather-changes",
        goal: "1. Gather changes",
        actions:
          "Be brief.\nUse `read_file`.\n```sh\n# not a heading\nCheck: this_is_code\n```\n### Tags\nNewest first.",
        tools: ["read_file"],
        success: "",
      },
      {
        id: "publish",
        goal: "Step 2: Publish",
        actions: "Check: that it reads well.",
        tools: ["bash", "upload"],
        success: "The page is live.",
        check: "link_check",
      },
    ],
  });
});

test("with no title, the file gives the name", () =>
  expect(draftPlaybook("# Build\n# Test", "AGENTS.md")).toMatchObject({ name: "agents", steps: { length: 2 } }));

test("ids are valid and distinct, in any script", () =>
  expect(ids("## Проверка данных\n## Test\n## Test\n## 🚀")).toEqual(["проверка-данных", "test", "test-3", "step"]));

test("underlined headings count; front matter, rules and comments do not", () => {
  const markdown = "---\na: b\n---\nTitle\n===\n\nOne\n---\n- item\n---\n<!--\n## Hidden\n-->\n\nTwo\n---\n";
  expect(ids(markdown)).toEqual(["one", "two"]);
});

test("a text with no heading makes no draft", () => expect(draftPlaybook("Just text.", "a.md")).toBeUndefined());
