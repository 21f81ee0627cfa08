import { execFile } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { promisify } from "node:util";
import { TEMPLATE_NAMES, type TemplateName } from "./chat-template.ts";

export const run = promisify(execFile);

/** Programs and weights are kept between runs. Delete the folder to start afresh. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "artel-test");

const HUB = process.env.HF_ENDPOINT || "https://huggingface.co";

const SAFETENSORS = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "model.safetensors",
];

/** Unless one is asked for, the first that can be had is used. A GGUF file is used as it is; Ollama converts the others. */
const MODELS: { repository: string; files: string[]; template: TemplateName }[] = [
  { repository: "Qwen/Qwen2.5-1.5B-Instruct-GGUF", files: ["qwen2.5-1.5b-instruct-q4_k_m.gguf"], template: "examples" },
  // SmolLM2's own template has no place for tools: on llama.cpp it makes its answers up, and Ollama refuses it.
  { repository: "HuggingFaceTB/SmolLM2-135M-Instruct", files: SAFETENSORS, template: "examples" },
  { repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct", files: SAFETENSORS, template: "list" },
];

function candidates() {
  const { ARTEL_TEST_MODEL: repository, ARTEL_TEST_TEMPLATE: wanted } = process.env;
  const template = TEMPLATE_NAMES.find((name) => name === wanted);
  if (wanted && !template) throw new Error(`ARTEL_TEST_TEMPLATE must be one of ${TEMPLATE_NAMES.join(", ")}.`);
  const known = MODELS.find((model) => model.repository === repository);
  const models = repository ? [known ?? { repository, files: SAFETENSORS, template: "own" as const }] : MODELS;
  return models.map((model) => ({ ...model, template: template ?? model.template }));
}

const onPath = (name: string) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

/** The program on PATH, or else conda-forge's CPU build of it. */
export async function program(name: string, condaPackage: string) {
  const prefix = join(CACHE, condaPackage);
  const installed = join(prefix, "bin", name);
  const found = onPath(name) ?? (existsSync(installed) ? installed : undefined);
  if (found) return found;
  if (!onPath("micromamba")) {
    throw new Error(`These tests need ${name}. Put it on PATH, or install micromamba and they will fetch it.`);
  }
  console.info(`Installing ${condaPackage} into ${prefix}.`);
  const build = process.platform === "linux" ? "=*=cpu*" : "";
  await run("micromamba", ["create", "-qy", "-p", prefix, "-c", "conda-forge", condaPackage + build]);
  return installed;
}

async function download(url: string, path: string) {
  if (existsSync(path)) return;
  // curl knows the machine's proxies and certificates.
  await run("curl", ["--fail", "--silent", "--show-error", "--location", "--output", `${path}.part`, url]);
  renameSync(`${path}.part`, path);
}

/** `source` is a GGUF file, or a folder of safetensors. */
export async function weights() {
  const refusals: string[] = [];
  for (const { repository, files, template } of candidates()) {
    const name = basename(repository);
    const folder = join(CACHE, name);
    mkdirSync(folder, { recursive: true });
    try {
      for (const file of files) await download(`${HUB}/${repository}/resolve/main/${file}`, join(folder, file));
      const gguf = files.find((file) => file.endsWith(".gguf"));
      return { repository, template, name: name.toLowerCase(), source: gguf ? join(folder, gguf) : folder };
    } catch (error) {
      refusals.push(`${repository}: ${(error as { stderr?: string }).stderr?.trim() || error}`);
    }
  }
  throw new Error(`These tests need curl, and a model from ${HUB}. None could be had:\n${refusals.join("\n")}`);
}
