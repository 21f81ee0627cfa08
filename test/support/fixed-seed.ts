import fc from "fast-check";

// A failure must come again on the next run. SEED tries other cases.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
