import { readFileSync } from "node:fs";

/** Every order, oldest first. `placedAt` is a time in UTC. */
export function loadOrders() {
  return JSON.parse(readFileSync(new URL("../data/orders.json", import.meta.url), "utf8"));
}

export function formatMoney(cents) {
  return (cents / 100).toFixed(2);
}

export function revenueCents(orders) {
  return orders.reduce((sum, order) => sum + order.totalCents, 0);
}
