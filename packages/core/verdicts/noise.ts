const DURATION = /\d[\d.,]* ?(?:[mµun]?s|sec(?:onds?)?|min)\b|duration_ms:? [\d.]+/g;
const CLOCK_OR_ADDRESS = /\d\d:\d\d:\d\d[\d.]*|\b0x[0-9a-f]+|\(node:\d+\)/g;

/** Equal for two runs of a check that differ only in their times, and in the order of tests that run side by side. */
export const withoutNoise = (output: string): string =>
  output.replace(DURATION, "").replace(CLOCK_OR_ADDRESS, "").split("\n").sort().join("\n");
