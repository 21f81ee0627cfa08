export { EmbeddedLog, type HeldRun, type Holder, type Purpose } from "./embedded-log.ts";
