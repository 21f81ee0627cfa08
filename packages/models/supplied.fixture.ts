import type { LanguageModel } from "ai";
import type { LanguageModel as Model5 } from "ai-5";
import type { LanguageModel as Model7 } from "ai-7";
import type { SuppliedModel } from "./supplied.ts";

/** It compiles only while every language model object of the AI SDK is a `SuppliedModel`. */
export const accept = (model: Exclude<Model5 | LanguageModel | Model7, string>): SuppliedModel => model;
