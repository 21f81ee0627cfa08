import { Option } from "commander";

export const DEFAULT_TEAM_FILE = "artel.yaml";

export const teamOption = (description: string): Option => new Option("-t, --team <file>", description);

export const modelOption = (): Option =>
  new Option("--model <provider/model>", "use this model for every role").env("ARTEL_MODEL");

export const sandboxOption = (): Option =>
  new Option("--sandbox <kind>", "replace the team's kind of sandbox").choices([
    "auto",
    "bubblewrap",
    "docker",
    "none",
  ]);
