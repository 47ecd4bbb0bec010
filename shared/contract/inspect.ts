import * as z from "zod";
import { templateDocument } from "./analysis-template.ts";
import { campaignSpec } from "./campaign-spec.ts";
import { choice, dnsLabel, fields, objectName, text } from "./fields.ts";
import { parse } from "./parse.ts";
import { policySpec } from "./policy.ts";
import type { Problem } from "./problems.ts";
import { releaseSpec, target } from "./release-spec.ts";

const cluster = text(253).optional();
const named = { cluster, namespace: dnsLabel, name: objectName };

/** The `next` of the reply that had the page before. */
const after = text(400).optional();

const scope = choice(["unarchived", "unfinished"]);

/** What the sweep is not done with, or only what has not ended. */
export type Scope = z.infer<typeof scope>;

const QUESTIONS = {
  release: fields({ ask: z.literal("release"), ...named }),
  releases: fields({
    ask: z.literal("releases"),
    cluster,
    namespace: dnsLabel.optional(),
    target: target.optional(),
    after,
  }),
  campaign: fields({ ask: z.literal("campaign"), ...named }),
  campaigns: fields({ ask: z.literal("campaigns"), cluster, namespace: dnsLabel.optional(), after }),
  recent: fields({ ask: z.literal("recent"), cluster, namespace: dnsLabel.optional(), scope, after }),
  checkCampaign: fields({ ask: z.literal("checkCampaign"), ...named, spec: campaignSpec }),
  planCampaign: fields({ ask: z.literal("planCampaign"), ...named, spec: campaignSpec }),
  clusters: fields({ ask: z.literal("clusters"), cluster }),
  standing: fields({ ask: z.literal("standing"), cluster, namespace: dnsLabel, target }),
  check: fields({ ask: z.literal("check"), ...named, spec: releaseSpec }),
  planPolicy: fields({
    ask: z.literal("planPolicy"),
    ...named,
    spec: policySpec,
    templates: z.array(templateDocument),
  }),
  plan: fields({ ask: z.literal("plan"), ...named, spec: releaseSpec }),
};

const asks = Object.keys(QUESTIONS) as [keyof typeof QUESTIONS];

/** The payload of the `inspect` function. */
export type Question = z.infer<(typeof QUESTIONS)[keyof typeof QUESTIONS]>;

/** Its reply: the answer, what is wrong with the question, or why it could not be answered. A list with `next` goes on. */
export type Reply =
  | { readonly answer?: unknown; readonly next?: string }
  | { readonly problems: readonly Problem[] }
  | { readonly error: string };

export function parseQuestion(input: unknown): Question {
  const { ask } = parse(z.looseObject({ ask: choice(asks) }), input);
  return parse(QUESTIONS[ask], input);
}
