export const count = (amount: number, noun: string): string => `${grouped(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const grouped = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");

export function elapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const twoDigits = (amount: number): string => String(amount % 60).padStart(2, "0");
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m${twoDigits(seconds)}s` : `${Math.floor(minutes / 60)}h${twoDigits(minutes)}m`;
}
