import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

/** Looked for below the project, which may itself lie in a `node_modules`. */
const PACKAGE_FOLDER = /^node_modules\/(.*\/node_modules\/)?(@[^/]+\/)?[^/]+/;

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file to ship with its code. Leave it out of the bundle.`);
  return `## ${name} ${version} (${license})\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}

/** A plugin that writes the licence of every package in the bundle to `fileName`. */
export const licences = (fileName) => ({
  name: "licences",
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds);
    const folders = new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(relative(".", id))?.[0] ?? []));
    const notices = [...folders].sort().map(noticeOf);
    this.emitFile({ type: "asset", fileName, source: ["# Licences of bundled code\n", ...notices].join("\n") });
  },
});
