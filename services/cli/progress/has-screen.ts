export const hasScreen = (): boolean => process.stderr.isTTY === true && process.env.TERM !== "dumb";

export const canConverse = (): boolean => hasScreen() && process.stdin.isTTY === true && process.stdout.isTTY === true;
