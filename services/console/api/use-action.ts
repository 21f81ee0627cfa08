import { useRef, useState } from "react";
import { randomKey } from "../../../packages/client/random-key.ts";
import { keyReused } from "../../../packages/core/state/command-ids.ts";
import { messageOf } from "../../../schemas/errors.ts";

const WENT_THROUGH = "Your earlier try did go through, so this changed one was not carried out.";

export interface Action {
  readonly isBusy: boolean;
  readonly error: string | undefined;
  /** `key` stays the same until the work has succeeded, so that trying again after a lost answer acts once. */
  readonly perform: (work: (key: string) => Promise<unknown>) => void;
}

const isKeyReused = (failure: unknown): boolean => messageOf(failure) === keyReused().message;

export const describeFailure = (failure: unknown): string => (isKeyReused(failure) ? WENT_THROUGH : messageOf(failure));

/** The state of a button that changes something. A failure leaves what was typed in place. */
export function useAction(): Action {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const key = useRef<string>(undefined);
  const perform: Action["perform"] = (work) => {
    if (isBusy) return;
    setBusy(true);
    setError(undefined);
    key.current ??= randomKey();
    work(key.current)
      .then(() => {
        key.current = undefined;
      })
      .catch((failure: unknown) => {
        if (isKeyReused(failure)) key.current = undefined;
        setError(describeFailure(failure));
      })
      .finally(() => setBusy(false));
  };
  return { isBusy, error, perform };
}
