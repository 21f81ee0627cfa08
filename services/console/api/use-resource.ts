import { useCallback, useEffect, useState } from "react";
import { messageOf } from "../../../schemas/errors.ts";
import { mayPass } from "./gateway.ts";

const RETRY_MS = 3000;

export interface Resource<Value> {
  /** The last value that was loaded. It stays when a later try fails. */
  readonly value?: Value | undefined;
  readonly error?: string | undefined;
  readonly reload: () => void;
}

/** Loads again when `load` changes, after a failure that may pass, and every `refreshMs` while the tab is in view. */
export function useResource<Value>(load: (signal: AbortSignal) => Promise<Value>, refreshMs?: number): Resource<Value> {
  const [loaded, setLoaded] = useState<Omit<Resource<Value>, "reload">>({});
  const [round, setRound] = useState(0);

  // A new round is what makes `reload` work.
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let timer: number | undefined;
    const later = (ms: number | undefined): void => {
      if (ms) timer = setTimeout(() => (document.hidden ? later(ms) : refresh()), ms);
    };
    const refresh = async (): Promise<void> => {
      let waitMs = refreshMs;
      const outcome = await load(signal).then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => {
          if (mayPass(error)) waitMs ??= RETRY_MS;
          return { error: messageOf(error) };
        },
      );
      if (signal.aborted) return;
      setLoaded((before) => ({ ...before, ...outcome }));
      later(waitMs);
    };
    void refresh();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [load, refreshMs, round]);

  return { ...loaded, reload: useCallback(() => setRound((before) => before + 1), []) };
}
