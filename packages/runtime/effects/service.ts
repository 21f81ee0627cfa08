import { splitModelName } from "../../../schemas/names.ts";
import type { WorkResult } from "../../core/state/outcomes.ts";
import type { Work } from "../../core/state/work.ts";
import { serviceOf } from "../model-service.ts";
import type { Scope } from "./scope.ts";

/** Resolves once one of the models is worth a try. */
export function awaitService(
  work: Extract<Work, { type: "service" }>,
  { ports, control }: Scope,
): Promise<WorkResult | undefined> {
  const { team, models, failures, isElsewhere, notBeforeMs } = work;
  const { clock } = ports;
  return new Promise((resolve) => {
    let isOver = false;
    const stops: (() => void)[] = [];
    const end = (model?: string): void => {
      isOver = true;
      for (const stop of stops.splice(0)) stop();
      resolve(model === undefined ? undefined : { type: "available", model });
    };
    const listen = (): void => {
      if (isElsewhere) end(models[failures % models.length]);
      for (const model of models)
        if (!isOver) stops.push(serviceOf(ports, team, splitModelName(model)).sleep(() => end(model), failures));
    };
    stops.push(clock.after(notBeforeMs - clock.now(), listen));
    control.signal.addEventListener("abort", () => end());
  });
}
