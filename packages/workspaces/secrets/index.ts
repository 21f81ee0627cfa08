export { gitFoldersOf, type ReadGit, repositoryAround } from "./git-folders.ts";
export { type Settings, settingsIn } from "./git-settings.ts";
export { secretsAmong } from "./secrets.ts";
