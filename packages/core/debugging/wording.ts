import type { Task } from "../state/task.ts";
import { excerpt, shortList } from "../text.ts";

const QUOTED_CHARS = 300;
const MAX_NAMES = 8;

const idOf = ({ id }: Task): string => id;

export const brief = (text: string): string => excerpt(text, QUOTED_CHARS);

export const names = (tasks: Iterable<Task>): string => shortList(Array.from(tasks, idOf), MAX_NAMES);

export const unfinishedChildren = (task: Task): Task[] => task.plans.flatMap((plan) => [...plan.unfinished]);

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const count = (amount: number, noun: string): string => `${grouped(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const grouped = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");

export function elapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const twoDigits = (amount: number): string => String(amount % 60).padStart(2, "0");
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m${twoDigits(seconds)}s` : `${Math.floor(minutes / 60)}h${twoDigits(minutes)}m`;
}
