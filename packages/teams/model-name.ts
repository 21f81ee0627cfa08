import { ArtelError } from "../../schemas/errors.ts";
import { CURRENT_MODELS } from "../../schemas/model-names.ts";
import { ModelName } from "../../schemas/names.ts";
import { quote } from "../core/text.ts";

/** For a model that is given for every role, and so stands in no file. */
export function assertModelName(model: string): void {
  if (ModelName.safeParse(model).success) return;
  const remedy = `Write it as PROVIDER/MODEL, such as ${CURRENT_MODELS.openai}.`;
  throw new ArtelError("invalid_team", `${quote(model)} is not the name of a model.`, remedy);
}
