const KEY_BYTES = 16;

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export const randomKey = (bytes: number = KEY_BYTES): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");
