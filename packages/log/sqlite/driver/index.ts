export { makeDataFolder } from "./data-folder.ts";
export { Database, type Migration, type Value } from "./database.ts";
export { lockedOut } from "./errors.ts";
export { type FileLock, isLocked, tryLock } from "./file-lock.ts";
export { Owners } from "./owners.ts";
