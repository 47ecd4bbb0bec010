import * as z from "zod";
import { campaignSpec } from "./campaign-spec.ts";
import { annotations, choice, dnsLabel, fields, flag, integer, labels, objectName, text, timestamp } from "./fields.ts";
import { isStopCommand, LONGEST, withoutNeedlessFields } from "./lenient.ts";
import { MAX_REQUEST_BYTES, MAX_STEPS } from "./limits.ts";
import { parse, withoutNulls } from "./parse.ts";
import { BadInput, messageOf } from "./problems.ts";
import { releaseSpec, target } from "./release-spec.ts";

const common = {
  id: z
    .preprocess((value) => (Number.isSafeInteger(value) ? String(value) : value), text(LONGEST.id))
    .optional()
    .describe("Takes effect once. Default: the SQS message id."),
  issuedAt: timestamp.optional().describe("Orders commands. Default: the time that the message was sent."),
  cluster: text(253).optional().describe("Default: the installation's default cluster."),
  namespace: dnsLabel,
  actor: text(LONGEST.actor).optional().describe("Who asked, for the history."),
  reason: text(LONGEST.reason).optional().describe("Why, for the history."),
};

export const startRequest = fields({
  action: choice(["START"]),
  kind: choice(["Release"]).optional(),
  ...common,
  name: objectName.optional().describe("Default: made from the target's name and the request's id."),
  labels: labels.optional().describe("Put on the Release."),
  annotations: annotations.optional().describe("Put on the Release."),
  spec: releaseSpec,
});

const MISPLACED_GUARDS = "full and step go with PROMOTE only";

function guardsFit({ action, full, step }: { action: string; full?: boolean; step?: number }): boolean {
  return action === "PROMOTE" || (full === undefined && step === undefined);
}

const force = flag.optional().describe("ROLLBACK only: also discard what has changed since the Release.");

const MISPLACED_FORCE = "force goes with ROLLBACK only";

function forceFits({ action, force }: { action: string; force?: boolean }): boolean {
  return action === "ROLLBACK" || force === undefined;
}

export const releaseCommand = fields({
  action: choice(["PAUSE", "RESUME", "PROMOTE", "ABORT", "ROLLBACK"]),
  kind: choice(["Release"]).optional(),
  ...common,
  name: objectName.optional(),
  target: target.optional().describe("In place of name: this target's current Release."),
  full: flag.optional().describe("PROMOTE only: skip all that is left."),
  step: integer(0, MAX_STEPS).optional().describe("PROMOTE only: act only while status.step is this."),
  force,
})
  .refine(({ name, target }) => (name === undefined) !== (target === undefined), "give either name or target")
  .refine(guardsFit, MISPLACED_GUARDS)
  .refine(forceFits, MISPLACED_FORCE);

export const campaignStart = fields({
  ...startRequest.shape,
  kind: choice(["Campaign"]),
  name: objectName,
  labels: labels.optional().describe("Put on the Campaign."),
  annotations: annotations.optional().describe("Put on the Campaign."),
  spec: campaignSpec,
});

export const campaignCommand = fields({
  action: releaseCommand.shape.action,
  kind: choice(["Campaign"]),
  ...common,
  name: objectName,
  full: flag.optional().describe("PROMOTE only: skip every approval and bake that is left."),
  step: releaseCommand.shape.step,
  force,
})
  .refine(guardsFit, MISPLACED_GUARDS)
  .refine(forceFits, MISPLACED_FORCE);

export const rolloutCommand = fields({
  action: choice(["PAUSE", "RESUME", "ABORT"]),
  kind: choice(["Rollout"]),
  ...common,
  rolloutName: objectName.optional(),
  name: objectName.optional().describe("The same as rolloutName."),
}).refine(({ name, rolloutName }) => (name === undefined) !== (rolloutName === undefined), {
  path: ["rolloutName"],
  error: "give either rolloutName or name",
});

const heading = z.looseObject({
  action: choice(["START", "PAUSE", "RESUME", "PROMOTE", "ABORT", "ROLLBACK"]),
  kind: choice(["Release", "Campaign", "Rollout"]).optional(),
});

export type StartRequest = z.infer<typeof startRequest>;
export type ReleaseCommand = z.infer<typeof releaseCommand>;
export type RolloutCommand = z.infer<typeof rolloutCommand>;
export type CampaignStart = z.infer<typeof campaignStart>;
export type CampaignCommand = z.infer<typeof campaignCommand>;
export type Request = StartRequest | ReleaseCommand | CampaignStart | CampaignCommand | RolloutCommand;
export type Action = Request["action"];

/** A request with its defaults filled in from the message that carried it. */
export type Received<R extends Request = Request> = R & {
  readonly id: string;
  readonly issuedAt: string;
  readonly sender?: string;
};

export function parseRequest(content: unknown): Request {
  const input = withoutNulls(withoutNeedlessFields(content));
  const { action, kind } = parse(heading, input);
  if (kind === "Rollout" || (kind === undefined && Object.hasOwn(input as object, "rolloutName"))) {
    return parse(rolloutCommand, { kind: "Rollout", ...(input as object) });
  }
  if (kind === "Campaign") return action === "START" ? parse(campaignStart, input) : parse(campaignCommand, input);
  return action === "START" ? parse(startRequest, input) : parse(releaseCommand, input);
}

export interface Opened {
  readonly content: unknown;
  /** The envelope's own id and time, which outlast a second delivery to the queue. */
  readonly id?: string;
  readonly time?: string;
}

const sns = z.looseObject({
  Type: z.literal("Notification"),
  Message: z.string(),
  MessageId: z.string().optional(),
  Timestamp: timestamp.optional(),
});

const eventBridge = z.looseObject({
  "detail-type": z.string(),
  detail: z.unknown(),
  id: z.string().optional(),
  time: timestamp.optional(),
});

/** Reads a message body, taking off an SNS envelope, an EventBridge envelope, or both. */
export function openMessage(body: string): Opened {
  if (new TextEncoder().encode(body).length <= MAX_REQUEST_BYTES) return unwrap(body);
  try {
    const opened = unwrap(body);
    if (isStopCommand(opened.content)) return opened;
  } catch {
    // Its size is the first thing to fix.
  }
  throw new BadInput(`the request is larger than ${MAX_REQUEST_BYTES / 1024} KiB; move bulk data to a ConfigMap`);
}

function unwrap(body: string): Opened {
  const outer = parseJson(body);
  const notice = sns.safeParse(outer).data;
  const inner = notice ? parseJson(notice.Message) : outer;
  const event = eventBridge.safeParse(inner).data;
  if (event) return { content: event.detail, id: event.id, time: event.time };
  return { content: inner, id: notice?.MessageId, time: notice?.Timestamp };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    // The parser quotes the text around the fault, which may be a secret.
    throw new BadInput(`the request is not JSON: ${messageOf(error).replace(/, (\.\.\.)?".*/s, "")}`);
  }
}
