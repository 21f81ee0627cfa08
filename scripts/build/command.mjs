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

/** undici loads HTTP/2 if Node has it, which takes 8 ms. The bundled agent is never allowed to speak it. */
const withoutHttp2 = {
  name: "without-http2",
  resolveId: (id, importer) => (id === "node:http2" && importer.includes("/undici/") ? "\0no-http2.cjs" : undefined),
  load: (id) => (id === "\0no-http2.cjs" ? "module.exports = { constants: {} };" : undefined),
};

export const bundleCommand = () =>
  build({
    input: { [MAIN]: `./${MAIN}.ts` },
    platform: "node",
    external: isExternal,
    plugins: [withoutHttp2, lazyBuiltins, licences("services/cli/licenses.md")],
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
