// What Linux knows of a process.
import { readFileSync } from "node:fs";

const TICK_MS = 10;

const statusKb = (pid, file, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/${file}`, "utf8"))[1]);

/** Peak resident memory. PostgreSQL's many processes share theirs, so there it is their proportional sets, now. */
export function memoryMb(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  if (children.length === 0) return statusKb(pid, "status", "VmHWM") / 1024;
  return [pid, ...children].reduce((sum, each) => sum + statusKb(each, "smaps_rollup", "Pss"), 0) / 1024;
}

export const residentMb = (pid) => statusKb(pid, "status", "VmRSS") / 1024;

/** Of all its threads, in the program and in the kernel. */
export function cpuMs(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return (Number(user) + Number(system)) * TICK_MS;
}
