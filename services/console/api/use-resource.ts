import { useCallback, useEffect, useState } from "react";
import { messageOf } from "../../../schemas/errors.ts";

export interface Resource<Value> {
  /** The last value that was loaded. It stays when a later try fails. */
  readonly value?: Value | undefined;
  readonly error?: string | undefined;
  readonly reload: () => void;
}

/** Loads again when `load` changes, and every `refreshMs` while the tab is in view. */
export function useResource<Value>(load: (signal: AbortSignal) => Promise<Value>, refreshMs?: number): Resource<Value> {
  const [loaded, setLoaded] = useState<Omit<Resource<Value>, "reload">>({});
  const [round, setRound] = useState(0);

  // A new round is what makes `reload` work.
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let timer: number | undefined;
    const later = (): void => {
      if (refreshMs) timer = setTimeout(() => (document.hidden ? later() : refresh()), refreshMs);
    };
    const refresh = async (): Promise<void> => {
      const outcome = await load(signal).then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (signal.aborted) return;
      setLoaded((before) => ({ ...before, ...outcome }));
      later();
    };
    void refresh();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [load, refreshMs, round]);

  return { ...loaded, reload: useCallback(() => setRound((before) => before + 1), []) };
}
