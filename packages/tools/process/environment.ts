export type Environment = Readonly<Record<string, string | undefined>>;

const isAlwaysPassed = (name: string): boolean => /^(PATH|HOME|LANG|LANGUAGE|LC_[A-Z]+)$/.test(name);

/** What a program is given of this process's environment: PATH, HOME, the locale, and the variables named. */
export function passedEnvironment(env: Environment, names: readonly string[]): Record<string, string> {
  const passed: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && (isAlwaysPassed(name) || names.includes(name))) passed[name] = value;
  }
  return passed;
}
