import { type FormEvent, type RefObject, useEffect, useRef, useState } from "react";
import { randomKey } from "../../../packages/client/random-key.ts";
import { Drafts } from "../drafts.ts";
import { href, useRoute } from "../route.ts";

const ID_BYTES = 5;

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const forms = new Drafts<{ readonly id: string; readonly values: [name: string, value: string][] }>("forms");

const controlsOf = (form: HTMLFormElement): Control[] =>
  [...form.querySelectorAll<Control>("input[name], textarea[name], select[name]")].filter(
    (control) => !(control instanceof HTMLInputElement) || control.type === "text",
  );

const hasWords = (control: Control): boolean => !(control instanceof HTMLSelectElement) && control.value !== "";

function restore(control: Control, value: string): void {
  if (control instanceof HTMLSelectElement && ![...control.options].some((option) => option.value === value)) return;
  control.value = value;
  control.dispatchEvent(new Event("change", { bubbles: true }));
}

interface KeptForm {
  /** For the `form` element. */
  readonly props: { readonly ref: RefObject<HTMLFormElement | null>; onInput(event: FormEvent<HTMLFormElement>): void };
  /** Random, and the same as long as the draft is. */
  readonly id: string;
  /** Call it once the form has been sent. */
  readonly forget: () => void;
}

/** Keeps what is typed into a form's named controls, with the choices that go with it. `name` tells a page's forms apart. */
export function useKeptForm(name: string): KeptForm {
  const place = `${href(useRoute().path)} ${name}`;
  const ref = useRef<HTMLFormElement>(null);
  const [id] = useState(() => forms.get(place)?.id ?? randomKey(ID_BYTES));
  const [seen] = useState(() => new WeakSet<Control>());
  // After every drawing, since one choice may bring up more controls.
  useEffect(() => {
    const values = new Map(forms.get(place)?.values);
    for (const control of ref.current ? controlsOf(ref.current) : []) {
      const value = values.get(control.name);
      if (value !== undefined && !seen.has(control)) restore(control, value);
      seen.add(control);
    }
  });
  const forget = (): void => forms.delete(place);
  const onInput = ({ currentTarget }: FormEvent<HTMLFormElement>): void => {
    const controls = controlsOf(currentTarget);
    if (controls.some(hasWords)) forms.set(place, { id, values: controls.map(({ name, value }) => [name, value]) });
    else forget();
  };
  return { props: { ref, onInput }, id, forget };
}
