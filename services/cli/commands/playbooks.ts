import type { Command } from "../action.ts";
import { registerMemory } from "./knowledge/memory.ts";
import { registerPlaybook } from "./knowledge/playbook.ts";
import { registerScript } from "./knowledge/script.ts";

export function registerPlaybooks(program: Command): void {
  registerPlaybook(program.command("playbook").description("keep instructions that agents get one step at a time"));
  registerMemory(program.command("memory").description("keep notes that carry over from run to run"));
  registerScript(program.command("script").description("see and remove the scripts that agents have saved"));
}
