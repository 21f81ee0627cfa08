const NAMES_KEY = /(?:(?:^|[_-])(?:KEY|PASS|PAT)|_PWD|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)$/i;
const PASSWORD_IN_ADDRESS = /^[a-z][\w+.-]*:\/\/[^/:@]*:([^/@]+)@/i;

/** The key, token or password that a variable or a header holds, if it seems to hold one. */
export function keyIn(name: string, value = ""): string | undefined {
  const given = value.trim();
  if (name === "authorization") return given.split(" ").at(-1);
  return PASSWORD_IN_ADDRESS.exec(given)?.[1] ?? (NAMES_KEY.test(name) ? given : undefined);
}
