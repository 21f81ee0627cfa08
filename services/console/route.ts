import { Store, useStore } from "./store.ts";

/** The part of the address after `#`, such as `#/runs/r1?view=timeline&task=code`. The server never sees it. */
export interface Route {
  readonly path: readonly string[];
  readonly query: Readonly<Record<string, string | undefined>>;
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function currentRoute(): Route {
  const [path = "", query = ""] = location.hash.slice(1).split("?", 2);
  return { path: path.split("/").filter(Boolean).map(decode), query: Object.fromEntries(new URLSearchParams(query)) };
}

const route = new Store(currentRoute());
addEventListener("hashchange", () => route.set(currentRoute()));

export const useRoute = (): Route => useStore(route);

export function href(path: Route["path"], query: Route["query"] = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return `#/${path.map(encodeURIComponent).join("/")}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export function navigate(path: Route["path"], query?: Route["query"]): void {
  location.hash = href(path, query);
}

/** Changes what the present page shows, and leaves the Back button for going between pages. */
export function amendQuery(change: Route["query"]): void {
  const { path, query } = currentRoute();
  history.replaceState(null, "", href(path, { ...query, ...change }));
  route.set(currentRoute());
}

export function clearQuery(): void {
  history.replaceState(null, "", href(currentRoute().path));
  route.set(currentRoute());
}
