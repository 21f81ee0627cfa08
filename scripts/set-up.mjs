// Lets `npm start` and `npm test` work in a fresh clone: installs if need be, and builds.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// `npm ci` builds too, through `prepare`.
const command = existsSync("node_modules/typescript") ? "npm run --silent build" : "npm ci --include=dev";
execSync(command, { stdio: ["ignore", 2, 2] });
