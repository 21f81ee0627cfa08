import { Check, SendHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { randomKey } from "../../../packages/client/random-key.ts";
import type { Task } from "../../../packages/core/index.ts";
import { gateway } from "../api/gateway.ts";
import { useAction } from "../api/use-action.ts";
import { Drafts, useDraft } from "../drafts.ts";
import { tellingOf } from "../model/telling.ts";
import { Field, submitOnControlEnter } from "../ui/field.tsx";
import { Problem } from "../ui/states.tsx";
import type { ViewProps } from "./view-props.ts";

/** The key stays with the text, so that sending it again after a lost answer acts once. */
interface Draft {
  readonly text: string;
  readonly key: string;
}

const unsent = new Drafts<Draft>("told");

/** Without a task, it speaks to the whole run. */
export function TellBox({ feed, view: { state }, task }: ViewProps & { readonly task?: Task }): ReactNode {
  const place = JSON.stringify([state.id, task?.id]);
  const draft = useDraft(unsent, place);
  const [isSent, setSent] = useState(false);
  const { isBusy, error, perform } = useAction();
  const { label, hint, action } = tellingOf(state, task);
  const hasWords = !!draft?.text.trim();
  const type = (text: string): void => {
    unsent.set(place, { text, key: randomKey() });
    setSent(false);
  };
  const tell = async (sent: Draft): Promise<void> => {
    await gateway().tell(state.id, { text: sent.text, to: task?.id }, sent.key);
    if (unsent.get(place) === sent) unsent.delete(place);
    setSent(true);
    feed.catchUp();
  };
  return (
    <form
      className="tell-box stack tight"
      onSubmit={(event) => {
        event.preventDefault();
        if (draft && hasWords) perform(() => tell(draft));
      }}
    >
      <Field label={label} hint={hint}>
        {(control) => (
          <div className="row">
            <textarea
              {...control}
              className="fill"
              rows={2}
              readOnly={isBusy}
              value={draft?.text ?? ""}
              onChange={({ target }) => type(target.value)}
              onKeyDown={submitOnControlEnter}
            />
            <button type="submit" className="button" disabled={isBusy || !hasWords}>
              <SendHorizontal /> {action}
            </button>
          </div>
        )}
      </Field>
      <Problem text={error} />
      {isSent && (
        <p className="row muted small" role="status">
          <Check /> What you said is recorded.
        </p>
      )}
    </form>
  );
}
