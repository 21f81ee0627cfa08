import assert from "node:assert/strict";
import { test } from "node:test";
import { toFahrenheit } from "../lib/heat.js";
import { toMiles } from "../lib/length.js";

test("a marathon in miles", () => assert.equal(toMiles(42.195), 26.2));
test("body heat in Fahrenheit", () => assert.equal(toFahrenheit(37), 98.6));
