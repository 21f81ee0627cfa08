import { expect, test } from "vitest";
import { inLibraryWords } from "../../packages/sdk/remedies.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { errorText } from "./remedies.ts";
import { changedTeamText } from "./summary-text.ts";

test("each front end words the means that it has, and leaves the remedy as it is", () => {
  const means = [{ action: "cancel", run: "r1" }, { action: "rebuild" }, { setting: "data" }];
  const error = new ArtelError("conflict", "It is busy.", "Mind `artel runs`.", { means });
  expect(errorText(error)).toBe(
    "It is busy. Mind `artel runs`. `artel cancel r1` cancels it. `artel rebuild` makes the list again. --data names the data folder.",
  );
  expect(inLibraryWords(error)).toMatchObject({
    code: "conflict",
    message: 'It is busy. Mind `artel runs`. `artel.cancel("r1")` cancels it. `data` names the data folder.',
    means,
  });
});

test("a failure's code says whether to offer a changed team", () => {
  const textFor = (code: string) => changedTeamText({ id: "r1", error: { code } }, { data: "runs" });
  expect(textFor("budget_exceeded")).toContain("artel resume r1 -t FILE --data runs");
  expect(textFor("denied")).toBe(false);
});
