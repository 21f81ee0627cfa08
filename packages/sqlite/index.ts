export { makeDataFolder } from "./data-folder.ts";
export { Database, type Value } from "./database.ts";
export { type FileLock, isLocked, tryLock } from "./file-lock.ts";
