export { isOutOfRange, isPassing, kafkaType, unreachable } from "./errors.ts";
export * from "./following.ts";
export { Link } from "./link.ts";
export { attendedPartitions, committedOffset, type Group, Membership } from "./membership.ts";
export type { NewRecord } from "./protocol.ts";
export * from "./reading.ts";
export { type KafkaAddress, readSettings, type Settings } from "./settings.ts";
export * from "./topics.ts";
export * from "./writing.ts";
