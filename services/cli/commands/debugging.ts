import type { Command } from "commander";

export function registerDebugging(_program: Command): void {}
