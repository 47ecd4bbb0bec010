import { parseQuestion, type Question, type Reply } from "../../contract/inspect.ts";
import { BadInput, messageOf } from "../../contract/problems.ts";
import type { StoredCampaign } from "../../core/campaign/campaign.ts";
import { withoutEchoes, withoutEnvValues } from "../../core/kubernetes/redaction.ts";
import type { StoredRelease } from "../../core/model/release.ts";
import type { Ports } from "../ports.ts";
import { type Inspector, inspector } from "./inspector.ts";

/** Answers for callers who have IAM but no kubeconfig, and so may see the names of `env` variables but no values. */
export function inspectHandler(ports: Ports): (event: unknown) => Promise<Reply> {
  return async (event) => withoutEnvValues(await reply(ports, event));
}

/** Never throws, so that bad input stays apart from faults. */
async function reply(ports: Ports, event: unknown): Promise<Reply> {
  try {
    const question = parseQuestion(event);
    if (question.ask === "clusters") return { answer: ports.clusters.names };
    return { answer: await answer(inspector(ports, ports.clusters.get(question.cluster)), question) };
  } catch (error) {
    if (error instanceof BadInput) return { problems: error.problems };
    ports.log("error", "Could not answer", { reason: withoutEchoes(messageOf(error)) });
    return { error: messageOf(error) };
  }
}

async function answer(asked: Inspector, question: Exclude<Question, { ask: "clusters" }>): Promise<unknown> {
  switch (question.ask) {
    case "release":
    case "campaign":
      return asked[question.ask](question.namespace, question.name);
    case "releases": {
      const releases = await asked.releases(question.namespace, question.target);
      return question.target ? releases : releases.map(summary);
    }
    case "campaigns":
      return (await asked.campaigns(question.namespace)).map(summary);
    case "recent": {
      const { releases, campaigns } = await asked.recent(question.namespace, question.scope);
      return { releases: releases.map(summary), campaigns: campaigns.map(summary) };
    }
    case "standing":
      return asked.standing(question.namespace, question.target);
    case "checkCampaign":
    case "planCampaign":
      return asked[question.ask](question.namespace, question.name, question.spec);
    case "check":
    case "plan":
      return asked[question.ask](question.namespace, question.name, question.spec);
  }
}

/** A function's reply stops at 6 MB, so a long list leaves out what is large. */
function summary({ metadata, status, ...rest }: StoredRelease | StoredCampaign): object {
  const short = status && { ...status, history: [], templates: undefined, orders: {}, outbox: undefined };
  return { ...rest, metadata: { ...metadata, managedFields: undefined }, status: short };
}
