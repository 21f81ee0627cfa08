import { amendQuery, useRoute } from "../route.ts";

/** As `useState`, for a search. It is kept in the address, so Back, a reload and a link all bring it back. */
export function useQueryText(name: string): readonly [string, (text: string) => void] {
  return [useRoute().query[name] ?? "", (text) => amendQuery({ [name]: text || undefined })];
}
