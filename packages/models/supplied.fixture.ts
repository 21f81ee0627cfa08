import type { LanguageModel } from "ai";
import type { SuppliedModel } from "./supplied.ts";

/** It compiles only while every language model object of the AI SDK is a `SuppliedModel`. */
export const accept = (model: Exclude<LanguageModel, string>): SuppliedModel => model;
