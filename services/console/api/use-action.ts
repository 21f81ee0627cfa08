import { useState } from "react";
import { messageOf } from "../../../schemas/errors.ts";

export interface Action {
  readonly isBusy: boolean;
  readonly error: string | undefined;
  readonly perform: (work: () => Promise<unknown>) => void;
}

/** The state of a button that changes something. A failure leaves what was typed in place. */
export function useAction(): Action {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const perform = (work: () => Promise<unknown>): void => {
    if (isBusy) return;
    setBusy(true);
    setError(undefined);
    work()
      .catch((failure: unknown) => setError(messageOf(failure)))
      .finally(() => setBusy(false));
  };
  return { isBusy, error, perform };
}
