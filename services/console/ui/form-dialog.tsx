import { type ReactNode, useEffect, useId, useRef } from "react";
import { useAction } from "../api/use-action.ts";
import { ignoreSecondClick, useEnterGuard } from "./clicks.ts";
import { Problem } from "./states.tsx";
import { useKeptForm } from "./use-kept-form.ts";

interface FormDialogProps {
  readonly title: string;
  readonly action: string;
  readonly isDangerous?: boolean;
  /** False while what the form offers is still being loaded. */
  readonly isReady?: boolean;
  /** `field` gives the value of the control with that name, and `key` is for the request. The dialog closes once this has succeeded. */
  readonly onSubmit: (field: (name: string) => string, key: string) => Promise<unknown>;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

export const fieldsOf = (form: HTMLFormElement): ((name: string) => string) => {
  const data = new FormData(form);
  return (name) => String(data.get(name) ?? "");
};

/** The browser's own modal dialog, which holds the focus and closes on Escape. */
export function FormDialog({
  title,
  action,
  isDangerous,
  isReady = true,
  onSubmit,
  onClose,
  children,
}: FormDialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const kept = useKeptForm(title);
  const { isBusy, error, perform } = useAction();
  const guardEnter = useEnterGuard();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={onClose}
      onClickCapture={ignoreSecondClick}
      onKeyDownCapture={guardEnter}
    >
      <form
        {...kept.props}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const field = fieldsOf(event.currentTarget);
          perform((key) =>
            onSubmit(field, key)
              .then(kept.forget)
              .then(() => dialog.current?.close()),
          );
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        <Problem text={error} />
        <div className="row end">
          <button type="button" className="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button
            type="submit"
            className={isDangerous ? "button danger" : "button primary"}
            disabled={isBusy || !isReady}
          >
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
