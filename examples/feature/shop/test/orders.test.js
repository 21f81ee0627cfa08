import assert from "node:assert/strict";
import { test } from "node:test";
import { formatMoney, loadOrders, revenueCents } from "../src/orders.js";

test("money has two decimals", () => {
  assert.equal(formatMoney(705), "7.05");
});

test("revenue adds up every order", () => {
  assert.equal(revenueCents(loadOrders()), 146555);
});
