import { expect, test } from "vitest";
import { checkNode } from "./machine.ts";
import { sandboxRemedy } from "./sandbox-remedy.ts";

const LINUX = {
  platform: "linux",
  hasBubblewrap: true,
  hasDocker: false,
  isContainer: false,
  restrictsNamespaces: false,
};
const MAC = { ...LINUX, platform: "darwin", hasBubblewrap: false };

test.each([
  [
    "Ubuntu 24.04",
    "auto",
    { ...LINUX, restrictsNamespaces: true },
    /apparmor_parser -r[\s\S]*apparmor_restrict_unprivileged_userns=0/,
  ],
  [
    "a new Ubuntu 24.04",
    "auto",
    { ...LINUX, hasBubblewrap: false, restrictsNamespaces: true },
    /^Install bubblewrap[\s\S]*apparmor_parser/,
  ],
  ["a container on it", "auto", { ...LINUX, isContainer: true, restrictsNamespaces: true }, /^This container forbids/],
  ["another Linux", "bubblewrap", LINUX, /^Allow user namespaces/],
  ["Linux that is asked for Docker", "docker", LINUX, /^Install Docker/],
  ["a Mac without Docker", "auto", MAC, /Docker does\. Install/],
  ["a Mac whose Docker is stopped", "auto", { ...MAC, hasDocker: true }, /^Start Docker/],
  ["a Mac that is asked for bubblewrap", "bubblewrap", MAC, /^Bubblewrap runs only on Linux/],
])("%s is told how to get a sandbox", (_, kind, host, remedy) => expect(sandboxRemedy(kind, host)).toMatch(remedy));

test("Node's version is compared by its numbers", () => {
  expect(["20.9.0", "20.19.0", "100.0.0"].map((version) => checkNode(version).status)).toEqual(["failed", "ok", "ok"]);
});
