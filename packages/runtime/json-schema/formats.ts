import type { Format } from "ajv";
import type { FormatName, FormatsPlugin } from "ajv-formats";

const TIME = /^([01]\d|2[0-3]):[0-5]\d(:([0-5]\d|60)([.,]\d+)?)?(z|[+-]([01]\d|2[0-3])(:?[0-5]\d)?)?$/i;
const AMOUNT = String.raw`\d+([.,]\d+)?`;
const amounts = (units: string): string => [...units].map((unit) => `(${AMOUNT}${unit})?`).join("");
const DURATION = new RegExp(`^[+-]?P(?!$)${amounts("YMWD")}(T(?!$)${amounts("HMS")})?$`);
const EMAIL = /^[^\s@.<>(),;:"]+(\.[^\s@.<>(),;:"]+)*@[\p{L}\p{M}\p{N}-]+(\.[\p{L}\p{M}\p{N}-]+)+$/u;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const UUID_VERSIONS = [1, 3, 4, 5, 6, 7, 8];

/** The library's checks of these are what generators mean by them. */
const AS_SPECIFIED: FormatName[] = [
  "date",
  "uuid",
  "hostname",
  "ipv4",
  "ipv6",
  "json-pointer",
  "byte",
  "int32",
  "int64",
];

/** What a model is shown with a value that breaks the format. */
export const FORMAT_EXAMPLES: Readonly<Record<string, string>> = {
  date: "2026-03-31",
  "date-time": "2026-03-31T14:30:00Z",
  time: "14:30:00",
  duration: "P1DT2H30M",
  email: "name@example.com",
  uri: "https://example.com/page",
  uuid: "3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a59",
  decimal: "19.99",
  byte: "aGVsbG8=",
};

/**
 * The formats that are checked; any other passes. Pydantic and zod accept more than the RFCs under some of these names,
 * such as a time with no zone or an address with an umlaut, and what they accept must not be refused here.
 */
export function formatsOf(library: FormatsPlugin): Record<string, Format> {
  const { validate: isDate } = library.get("date") as { validate: (text: string) => boolean };
  const isUrl = (text: string): boolean => URL.canParse(text);
  const uuid = (version: number): RegExp =>
    new RegExp(`^[\\da-f]{8}-[\\da-f]{4}-${version}[\\da-f]{3}-[\\da-f]{4}-[\\da-f]{12}$`, "i");
  return {
    ...Object.fromEntries(AS_SPECIFIED.map((name) => [name, library.get(name)])),
    ...Object.fromEntries(UUID_VERSIONS.map((version) => [`uuid${version}`, uuid(version)])),
    "date-time": (text) => isDate(text.slice(0, 10)) && /[Tt ]/.test(text.charAt(10)) && TIME.test(text.slice(11)),
    time: TIME,
    duration: DURATION,
    email: EMAIL,
    uri: isUrl,
    url: isUrl,
    decimal: DECIMAL,
  };
}
