import { expect, test } from "vitest";
import { hostedService } from "../../packages/models/hosted.fixture.ts";
import { call, say } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

const PAGE = "https://example.com/pumps";

test.runIf(hasChromium)("a conversation shows its sources, and links only to web pages", async () => {
  const replies = [
    { ...call("list_files"), finds: "javascript:alert(1)" },
    { text: "Found.", finds: PAGE },
  ];
  const service = await hostedService(({ nth }) => replies[nth] ?? {});
  const { open, startRun, status, card, side } = await consoleScene(
    {
      providers: { hosted: { api: "anthropic", baseUrl: service.url } },
      roles: { lead: { model: "hosted/big", tools: ["web_search", "list_files"] } },
    },
    { lead: say("Unused.") },
  );
  await startRun();
  await open("runs/r1");
  await shows(status, "completed");
  await card("lead").click();
  for (const nth of [0, 1]) await side.getByText("Searched the web: 1 source").nth(nth).click();
  await shows(side, `A page: ${PAGE}`);
  await shows(side, "A page: javascript:alert(1)");
  expect(await side.locator(".prose a").allTextContents()).toEqual([PAGE]);
});
