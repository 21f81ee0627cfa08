/** Each tenant has sold 1,000 teapots. This is the price of its plainest, in cents. */
const PRICES = new Map([
  ["acme", 2000],
  ["globex", 3000],
]);

/** An order's id has one spelling and no dot, so `TENANT.ORDER` names one order. Run ids and keys rest on that. */
const ORDER_ID = /^([1-9]\d{0,2}|1000)$/;

const SUSPECT_ORDER = "666";

/** Each tenant numbers its own customers, so acme's customer 1 is not globex's. One has the odd orders, and 0 the even. */
export const customerOf = ({ order }) => String(order % 2);

export function orderOf({ tenant, order }) {
  if (!PRICES.has(tenant) || !ORDER_ID.test(order)) return undefined;
  const earlierReturns = order === SUSPECT_ORDER ? 9 : 0;
  return { item: "A teapot", cents: PRICES.get(tenant) + 10 * Number(order), earlierReturns };
}
