import type { Command } from "commander";

export function registerPlaybooks(_program: Command): void {}
