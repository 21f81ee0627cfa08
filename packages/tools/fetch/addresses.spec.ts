import { expect, test } from "vitest";
import { checkUrl, isAllowed, isPublicAddress } from "./addresses.ts";

// Pure functions: nothing here opens a connection.

test.each([
  ...["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "198.18.0.1"],
  ...[
    "224.0.0.1",
    "255.255.255.255",
    "240.0.0.1",
    "192.0.2.1",
    "::1",
    "::",
    "fe80::1",
    "fd00::1",
    "fec0::1",
    "ff02::1",
  ],
  ...["::ffff:10.0.0.1", "::7f00:1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1", "not an address"],
])("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

test.each(["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1", "::ffff:93.184.216.34"])("%s is public", (address) =>
  expect(isPublicAddress(address)).toBe(true),
);

test.each([
  ...["http://2130706433/", "http://0x7f.1/", "http://127.1./", "http://[::ffff:127.0.0.1]/", "http://0/"],
  ...["file:///notes.txt", "data:text/plain,x", "http://wiki.internal@10.0.0.1/"],
])("%s is refused", (url) => expect(() => checkUrl(new URL(url), ["wiki.internal"])).toThrow());

test.each([
  ["wiki.internal", "https://WIKI.internal.:8443/a", true],
  ["wiki.internal", "http://wiki.internal.example.com/", false],
  ["wiki.internal", "http://a.wiki.internal/", false],
  ["*.internal", "http://a.wiki.internal/", true],
  ["*.internal", "http://notinternal/", false],
  ["wiki.internal:80", "http://wiki.internal/", true],
  ["wiki.internal:80", "https://wiki.internal/", false],
  ["http://localhost:3000/", "http://localhost:3000/a", true],
  ["::1", "http://[::1]:8080/", true],
  ["", "http://localhost/", false],
])("allowing %j, %s: %s", (entry, url, expected) => expect(isAllowed(new URL(url), [entry])).toBe(expected));
