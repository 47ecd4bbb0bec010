import { parseQuestion, type Question, type Reply } from "../../contract/inspect.ts";
import { BadInput, messageOf } from "../../contract/problems.ts";
import { withoutEchoes, withoutEnvValues } from "../../core/kubernetes/redaction.ts";
import type { Ports } from "../ports.ts";
import { type Inspector, inspector } from "./inspector.ts";
import { pageOf, summary } from "./pages.ts";

/** Answers for callers who have IAM but no kubeconfig, and so may see the names of `env` variables but no values. */
export function inspectHandler(ports: Ports): (event: unknown) => Promise<Reply> {
  return async (event) => withoutEnvValues(await reply(ports, event));
}

/** Never throws, so that bad input stays apart from faults. */
async function reply(ports: Ports, event: unknown): Promise<Reply> {
  try {
    const question = parseQuestion(event);
    if (question.ask === "clusters") return { answer: ports.clusters.names };
    return await answer(inspector(ports, ports.clusters.get(question.cluster)), question);
  } catch (error) {
    if (error instanceof BadInput) return { problems: error.problems };
    ports.log("error", "Could not answer", { reason: withoutEchoes(messageOf(error)) });
    return { error: messageOf(error) };
  }
}

async function answer(asked: Inspector, question: Exclude<Question, { ask: "clusters" }>): Promise<Reply> {
  switch (question.ask) {
    case "release":
    case "campaign":
      return { answer: await asked[question.ask](question.namespace, question.name) };
    case "releases": {
      const releases = await asked.releases(question.namespace, question.target);
      const { items, next } = pageOf(question.target ? releases : releases.map(summary), question.after);
      return { answer: items, next };
    }
    case "campaigns": {
      const { items, next } = pageOf((await asked.campaigns(question.namespace)).map(summary), question.after);
      return { answer: items, next };
    }
    case "recent": {
      const { releases, campaigns } = await asked.recent(question.namespace, question.scope);
      const { items, next } = pageOf([...campaigns, ...releases].map(summary), question.after);
      const ofKind = (wanted: string): unknown[] => items.filter(({ kind }) => kind === wanted);
      return { answer: { releases: ofKind("Release"), campaigns: ofKind("Campaign") }, next };
    }
    case "standing":
      return { answer: await asked.standing(question.namespace, question.target) };
    case "checkCampaign":
    case "planCampaign":
      return { answer: await asked[question.ask](question.namespace, question.name, question.spec) };
    case "planPolicy":
      return { answer: await asked.planPolicy(question.namespace, question.name, question.spec, question.templates) };
    case "check":
    case "plan":
      return { answer: await asked[question.ask](question.namespace, question.name, question.spec) };
  }
}
