import { z } from "zod";
import { LongDuration } from "./duration.ts";
import { JsonObject } from "./json.ts";

// What a team says of people, of time and of other systems.

export const VariableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "give the name of an environment variable, not its value");

// A team is recorded in every run, and keys must stay out of the log.
export const ServiceUrl = z
  .url({ protocol: /^https?$/, error: "write a full http:// or https:// address" })
  .refine(
    (url) => !/^\w+:\/\/[^/?#]*@/.test(url),
    "leave credentials out of the address, which is recorded in the log",
  );

/** Who may reply to a question, and for how long. */
export const ReplyTerms = z.strictObject({
  /** Under an access file, only a member of one of these groups may reply to the question. */
  groups: z.array(z.string().min(1)).min(1).optional(),
  /** After this time with no reply, the question counts as denied. */
  expires: LongDuration.optional(),
});
export type ReplyTerms = z.infer<typeof ReplyTerms>;

/** With `when`, a JSON Schema, only the calls whose arguments fit it are asked about. */
export const Approval = z.union([z.boolean(), ReplyTerms.extend({ when: JsonObject.optional() })]);

/** What a run records in place of a `when` that is a function. */
export const BY_FUNCTION = "function";

export const RecordedApproval = z.union([
  z.boolean(),
  ReplyTerms.extend({ when: z.union([JsonObject, z.literal(BY_FUNCTION)]).optional() }),
]);
export type RecordedApproval = z.infer<typeof RecordedApproval>;

export const termsIn = (approval: RecordedApproval | undefined): ReplyTerms =>
  typeof approval === "object" ? { groups: approval.groups, expires: approval.expires } : {};

const TopicName = z.string().regex(/^[\w.-]{1,249}$/, "a topic's name has ASCII letters, digits, '.', '_' or '-'");

export const NoticeType = z.enum(["question", "ended"]);
export type NoticeType = z.infer<typeof NoticeType>;

/** A webhook's `url` with its `secretEnv`, or a `topic`. */
export const NotifyTarget = z.strictObject({
  /** A webhook, which gets a POST that is signed by the Standard Webhooks scheme. */
  url: ServiceUrl.optional(),
  /** The variable that holds the secret for that signature. */
  secretEnv: VariableName.optional(),
  /** In place of `url`: a Kafka topic of yours to write to. */
  topic: TopicName.optional(),
  /** Which notifications it gets. */
  on: z.array(NoticeType).min(1).default(["question", "ended"]),
});
export type NotifyTarget = z.infer<typeof NotifyTarget>;

/** A `cron` with its `request`, or a `topic`. */
export const Trigger = z.strictObject({
  /** A schedule of five fields, or six with the seconds first. Each tick starts a run. */
  cron: z.string().optional(),
  /** The zone of the schedule, such as `Europe/Berlin`. By default UTC. */
  timezone: z.string().optional(),
  /** The request of the runs that the schedule starts. */
  request: z.string().regex(/\S/, "it cannot be empty").optional(),
  /** In place of `cron`: a Kafka topic of yours. Each record starts a run, with its value as the request. */
  topic: TopicName.optional(),
});
export type Trigger = z.infer<typeof Trigger>;
