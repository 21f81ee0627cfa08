import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { byTurn, call, say } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

/** The Changes view of a run that was given these files, and ran this command. */
async function reviewOf(files: Record<string, string | { base64: string }>, command: string) {
  const scene = await consoleScene(
    { roles: { coder: { tools: ["bash"] } } },
    { coder: byTurn(call("bash", { command }), say("Done.")) },
  );
  const { page, open, startRun, button, status } = scene;
  const requests: URL[] = [];
  page.on("request", (request) => requests.push(new URL(request.url())));
  await startRun("r1", "Do the job.", { files });
  await open("runs/r1");
  await shows(status, "completed");
  const scripts = () => requests.filter(({ pathname }) => pathname.endsWith(".js"));
  expect(scripts()).toHaveLength(1);
  await button("changes").click();
  await shows(page.locator(".stage h2"), "The run changed");
  expect(scripts().length).toBeGreaterThan(1);
  const file = (name: string) => page.getByRole("region", { name, exact: true });
  return {
    ...scene,
    file,
    fetched: () => requests.flatMap(({ searchParams }) => searchParams.get("path") ?? []),
    choose: (name: string) => page.getByLabel("Changed files").getByRole("button").filter({ hasText: name }).click(),
    /** Each line as its old number, its new number and its text. */
    linesOf: (name: string) =>
      expect.poll(
        () =>
          file(name)
            .locator(".diff-line")
            .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join("|"))),
        { timeout: 60_000 },
      ),
  };
}

const CART = `import { round } from "./money.ts";

/** What the customer pays, in cents. */
export function total(items: Item[], rate = 0.19): number {
  const net = items.reduce((sum, item) => sum + item.price, 0);
  return round(net * (1 + rate)); // 😀
}
`;
const NOTES = Array.from({ length: 20 }, (_, index) => `note ${index + 1}\n`).join("");

describe.runIf(hasChromium)("the review of changes", () => {
  it("has real names, line numbers, syntax and changed words, and a patch to download", async () => {
    const { page, file, choose, linesOf, button, url } = await reviewOf(
      { "src/cart.ts": CART, "old notes.txt": NOTES, "gone.py": "print(1)\n" },
      `sed -i 's/item.price/item.prize * item.count/; s/😀/😁/' src/cart.ts; rm gone.py
       mv 'old notes.txt' Übung.txt; sed -i 's/^note 15$/remark 15/' Übung.txt
       mkdir 文档; echo 你好 > '文档/说明 "1" & #2.md'; echo שלום > שלום.txt
       echo one > "$(printf 'caf\\351')"; echo two > "$(printf 'caf\\350')"`,
    );
    await shows(page.locator(".stage h2"), "The run changed 7 files");
    expect(await page.getByLabel("Changed files").getByRole("button").allTextContents()).toEqual([
      "caf\\xe8+1added",
      "caf\\xe9+1added",
      "gone.py−1deleted",
      "src/cart.ts+2−2changed",
      "old notes.txt → Übung.txt+1−1renamed",
      "שלום.txt+1added",
      '文档/说明 "1" & #2.md+1added',
    ]);
    await linesOf("caf\\xe8").toEqual(["|1|two"]);
    await linesOf("gone.py").toEqual(["1||print(1)"]);
    await linesOf('文档/说明 "1" & #2.md').toEqual(["|1|你好"]);
    await linesOf("Übung.txt").toEqual([
      ...["12|12|note 12", "13|13|note 13", "14|14|note 14", "15||note 15"],
      ...["|15|remark 15", "16|16|note 16", "17|17|note 17", "18|18|note 18"],
    ]);
    const cart = file("src/cart.ts");
    await shows(cart.locator('[data-token~="keyword"]'), /^export\nfunction\nconst\nreturn\nconst\nreturn$/);
    await shows(cart.locator('.diff-code-delete [data-token="changed-word"]'), /^price\n😀$/);
    await shows(cart.locator('.diff-code-insert [data-token="changed-word"]'), /^prize.*count\n😁$/s);
    await lookAt(page, "review");
    await choose("src/cart.ts");
    await lookAt(page, "review-file");

    const downloading = page.waitForEvent("download");
    await button("Download the patch").click();
    expect(readFileSync(await (await downloading).path(), "utf8")).toContain("\n-print(1)\n");
    const licences = await (await fetch(`${url}/licenses.md`)).text();
    for (const name of ["react-diff-view", "refractor", "lodash", "diff"]) expect(licences).toContain(`## ${name} - `);
  });

  it("says what became of modes, links, line ends, and files that are binary, empty or not UTF-8", async () => {
    const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").toString("base64");
    const { page, file, linesOf } = await reviewOf(
      {
        "run.sh": "echo run\n",
        link: "was text\n",
        "dos.txt": "a\r\nb\r\n",
        "ends.txt": "same\nturned\r\nlast\n",
        "wide.txt": { base64: utf16("old\n") },
        "from.bin": "\0moved",
      },
      `chmod +x run.sh; ln -sf run.sh link; printf 'a\\r\\nc\\r\\n' > dos.txt; printf 'same\\nturned\\nlast' > ends.txt
       echo ${utf16("new\n")} | base64 -d > wide.txt; mv from.bin to.bin; head -c 3000 /dev/urandom > noise.bin
       touch empty; printf 'caf\\351\\n' > latin.txt`,
    );
    await shows(file("run.sh"), "It was a plain file, and is now an executable file. Its content is the same.");
    await shows(file("link"), "It was a plain file, and is now a symbolic link.");
    await linesOf("link").toEqual(["1||was text", "|1|run.sh"]);
    await linesOf("dos.txt").toEqual(["1|1|a", "2||b", "|2|c"]);
    await shows(file("dos.txt"), "These lines end in CRLF.");
    await linesOf("ends.txt").toEqual(["1|1|same", "2||turned", "3||last", "|2|turned", "|3|last"]);
    await shows(file("ends.txt").locator("[data-mixed-endings=true] .ends-crlf"), /^2turned$/);
    await shows(file("ends.txt").locator(".diff-widget"), /^No line break at the end of the file.$/);
    await linesOf("wide.txt").toEqual(["1||old", "|1|new"]);
    await shows(file("to.bin"), "from.bin → to.binrenamedIts content is the same.");
    await shows(file("noise.bin"), "It is binary");
    await shows(file("empty"), "It is empty.");
    await shows(file("latin.txt"), "Bytes that are not UTF-8");
    await lookAt(page, "review-kinds");
  });

  it("fetches only the start of what is opened, and finds one file among many", async () => {
    const { page, file, fetched, choose, linesOf, button } = await reviewOf(
      { "deep.txt": Array.from({ length: 200_000 }, (_, index) => `${index + 1}\n`).join("") },
      `seq 400000 > big.txt; sed -i '$s/.*/end/' deep.txt
       { head -c 3000000 /dev/zero | tr '\\0' x; printf '\\nafter\\n'; } > long.js
       mkdir many; for n in $(seq 1000 1299); do echo $n > many/$n.txt; done`,
    );
    await shows(page.locator(".stage h2"), "The run changed 303 files");
    await linesOf("deep.txt").toContain("|200000|end");
    await linesOf("long.js").toEqual([`|1|${"x".repeat(2000)}`, "|2|after"]);
    await shows(file("long.js"), "This line has 2,998,000 more characters.");
    expect(fetched()).not.toContain("big.txt");
    expect(fetched().length).toBeLessThan(10);
    await lookAt(page, "review-large");

    await choose("big.txt");
    const lines = file("big.txt").locator(".diff-line");
    for (const count of [1000, 4000, 16_000]) {
      if (count > 1000) await file("big.txt").locator(".diff-remark button").click();
      await expect.poll(() => lines.count(), { timeout: 60_000 }).toBe(count);
    }
    await shows(lines.last(), /^1600016000$/);
    await shows(file("big.txt").locator(".diff-remark"), "Download the patch to read it.");

    await page.getByLabel("Find a file").fill("1299");
    await page.locator(".file-diff").filter({ hasText: "many/1299.txt" }).getByRole("button").click();
    await linesOf("many/1299.txt").toEqual(["|1|1299"]);
    await page.getByLabel("Find a file").fill("many");
    await button("200 more files").first().click();
    expect(await page.locator(".file-diff").count()).toBe(300);
  });
});
