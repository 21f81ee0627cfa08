// `npm run simulate -- FIRST COUNT` tries those seeds, and goes on past the ones that fail.
import { simulate } from "./seeds.ts";

const [first = 0, count = 100_000] = process.argv.slice(2).map(Number);
let [events, failures] = [0, 0];
for (let done = 1; done <= count; done++) {
  try {
    events += await simulate(first + done - 1).then(({ length }) => length);
  } catch (error) {
    failures++;
    console.error(count === 1 ? error : String(error).split("\n", 1)[0]);
  }
  if (done % 10_000 === 0 || done === count) console.log(`${done} seeds, ${events} events, ${failures} failed`);
}
process.exitCode = failures > 0 ? 1 : 0;
