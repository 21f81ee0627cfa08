import { fakeClock } from "../../packages/sdk/testing/index.ts";

/** Every choice of a simulation comes from here, so one seed repeats it exactly. */
export function diceFor(seed: number) {
  const { random } = fakeClock({ seed });
  const below = (count: number) => Math.floor(random() * count);
  return {
    below,
    chance: (odds: number) => random() < odds,
    pick: <Item>(items: readonly Item[]) => items[below(items.length)] as Item,
  };
}

export type Dice = ReturnType<typeof diceFor>;
