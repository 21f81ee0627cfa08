import { formatMoney, loadOrders, revenueCents } from "./orders.js";

const commands = {
  list: () =>
    loadOrders()
      .map((order) => `${order.id} ${order.customer} ${formatMoney(order.totalCents)}\n`)
      .join(""),
  revenue: () => `${formatMoney(revenueCents(loadOrders()))}\n`,
};

const [name, ...args] = process.argv.slice(2);
try {
  if (!Object.hasOwn(commands, name)) throw new Error(`Commands: ${Object.keys(commands).join(", ")}`);
  process.stdout.write(commands[name](args));
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
