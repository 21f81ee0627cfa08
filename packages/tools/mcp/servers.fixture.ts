import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const { resolve } = createRequire(import.meta.url);

export const FILESYSTEM = [process.execPath, resolve("@modelcontextprotocol/server-filesystem/dist/index.js")];
export const EVERYTHING = [process.execPath, resolve("@modelcontextprotocol/server-everything/dist/index.js"), "stdio"];
export const FAULTY = [process.execPath, fileURLToPath(new URL("faulty-server.fixture.mjs", import.meta.url))];
export const OVER_HTTP = fileURLToPath(new URL("http-server.fixture.mjs", import.meta.url));
export const CHANGING = [process.execPath, fileURLToPath(new URL("changing-server.fixture.mjs", import.meta.url))];
export const CURRENT = [process.execPath, fileURLToPath(new URL("current-server.fixture.mjs", import.meta.url))];
export const DESK = fileURLToPath(new URL("desk-server.fixture.mjs", import.meta.url));
