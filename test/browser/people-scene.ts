import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { startIssuer } from "../support/issuer.ts";
import { consoleScene } from "./console-scene.ts";

const grants = ["finance", "legal"].map((group) => ({ group, teams: ["*"], may: ["start", "read", "reply", "steer"] }));

/** Each has an id that says nothing, as a provider's does. */
const PEOPLE = {
  payer: ["u-7f3a", "finance", { name: "First Payer" }],
  colleague: ["u-91c2", "finance", { name: "Second Payer" }],
  lawyer: ["u-c04e", "legal", { name: "The Lawyer" }],
  auditor: ["u-55d1", "audit", {}],
} as const;
type Person = keyof typeof PEOPLE;

/** A console that people sign in to. */
export async function peopleScene(...[team, scripts]: Parameters<typeof consoleScene>) {
  const provider = await startIssuer();
  const oidc = { issuer: provider.issuer, audience: "artel", clientId: "console" };
  const reading = { group: "audit", teams: ["*"], may: ["read"] };
  writeFileSync(
    provider.file,
    JSON.stringify({ oidc, grants: [...grants, reading, { ...reading, teams: ["notes"], may: ["reply"] }] }),
  );
  const scene = await consoleScene(team, scripts, {}, provider);
  const { page, button, url } = scene;
  scene.expectFailedRequests(/401/);
  const tokenOf = (person: Person) => provider.tokenOf(PEOPLE[person][0], PEOPLE[person][1], PEOPLE[person][2]);
  const request = async (person: Person, path: string, body?: object) => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${await tokenOf(person)}` };
    const response = await fetch(`${url}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return JSON.parse(text);
  };
  return {
    ...scene,
    request,
    startRun: (id = "r1", team = "team") => request("payer", "runs", { team, id, request: `Settle ${id}.` }),
    signIn: async (person: Person) => {
      await button("Use a token").click();
      await page.getByLabel("Token").fill(await tokenOf(person));
      await button("Sign in").click();
      await button("Sign out").waitFor();
    },
    expireSignIn: async () => {
      const expired = await provider.tokenOf(PEOPLE.payer[0], "finance", { exp: 1 });
      await page.evaluate(`sessionStorage.setItem("artel.token", "${expired}")`);
    },
  };
}
