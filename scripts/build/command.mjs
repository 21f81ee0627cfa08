// Bundles the `artel` command. Node takes about a millisecond to load a module, and a start would load some three hundred.
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { build } from "rolldown";
import { licences } from "./licences.mjs";

const MAIN = "services/cli/main";

/** What a run loads lazily before its first model call. It becomes one chunk, with all that it imports. */
const START = [
  "services/cli/work/index",
  "services/cli/read-team",
  "services/cli/built-in-team",
  "packages/sdk/backends/in-folder",
  "packages/sdk/wiring",
  "packages/tools/instructions/index",
];

/** The dependencies that a start needs, where they are plain JavaScript. The others are loaded from `node_modules`. */
const BUNDLED = [
  "@exodus/bytes",
  "commander",
  "eventsource-parser",
  "fastest-levenshtein",
  "image-dimensions",
  "picomatch",
  "undici/lib",
  "xstate",
  "yaml",
  "zod",
];

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const isOf = (names, id) => names.some((name) => id === name || id.startsWith(`${name}/`));

/** What only a bundled library depends on is bundled with it, since not every installer puts that in our reach. */
const isExternal = (id) => isOf(Object.keys({ ...dependencies, ...peerDependencies }), id) && !isOf(BUNDLED, id);

/**
 * An `import` of one of Node's modules reads each of its exports, and so loads parts that nobody uses.
 * The bundler's own code imports `node:module`.
 */
const lazyBuiltins = {
  name: "lazy-builtins",
  resolveId: (id, _, { kind }) =>
    isBuiltin(id) && id !== "node:module" && kind === "import-statement" ? `\0builtin/${id}.cjs` : undefined,
  load(id) {
    const name = /^\0builtin\/(.+)\.cjs$/.exec(id)?.[1];
    return name && `module.exports = process.getBuiltinModule("${name}");`;
  },
};

/**
 * All that undici's bundled agent uses of these, which take 14 ms to load. It is never allowed to speak HTTP/2, and is
 * given no request of Node's own server to send.
 */
const FOR_UNDICI = {
  "node:http2": "{ constants: {} }",
  "node:http": "{ maxHeaderSize: 16384, IncomingMessage: class {} }",
  "node:assert": '(holds, message) => { if (!holds) throw new Error(message ?? "An assertion of undici failed."); }',
};

const lightUndici = {
  name: "light-undici",
  resolveId: (id, importer) => (id in FOR_UNDICI && importer.includes("/undici/") ? `\0light/${id}.cjs` : undefined),
  load(id) {
    const name = /^\0light\/(.+)\.cjs$/.exec(id)?.[1];
    return name && `module.exports = ${FOR_UNDICI[name]};`;
  },
};

export const bundleCommand = () =>
  build({
    input: { [MAIN]: `./${MAIN}.ts` },
    platform: "node",
    external: isExternal,
    plugins: [lightUndici, lazyBuiltins, licences("services/cli/licenses.md")],
    // `START` makes some lazy imports eager on purpose.
    checks: { ineffectiveDynamicImport: false },
    output: {
      dir: "dist",
      // As deep as the services, which find the examples and the console from their own place.
      chunkFileNames: "services/chunks/[name]-[hash].js",
      codeSplitting: {
        groups: [
          // Without the entry itself: a chunk that imported it would wait for the command to end.
          { name: "commands", tags: ["$initial"], test: (id) => !id.endsWith(`/${MAIN}.ts`) },
          { name: "start", test: (id) => START.some((name) => id.endsWith(`/${name}.ts`)) },
        ],
      },
    },
  });
