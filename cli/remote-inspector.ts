import { setTimeout as sleep } from "node:timers/promises";
import { sdkSettings } from "../shared/adapters/aws/access.ts";
import { templateDocument } from "../shared/contract/analysis-template.ts";
import type { Question, Reply } from "../shared/contract/inspect.ts";
import { BadInput, messageOf } from "../shared/contract/problems.ts";
import type { Inspector, Listing } from "../shared/engine/inspect/inspector.ts";
import { EXIT, Stop } from "./exit.ts";

/** Limits polling, since each question is a billed Lambda invocation. */
const MIN_REPEAT_INTERVAL = 2000;

const STACK_QUEUE = /^https:\/\/sqs\.([a-z0-9-]+)\.[^/]+\/(\d{12})\/([\w-]+-)requests$/;

export function isStackQueue(queueUrl: string | undefined): queueUrl is string {
  return STACK_QUEUE.test(queueUrl ?? "");
}

/** Asks the `inspect` function of the stack that the queue belongs to. */
export function remoteInspector(queueUrl: string | undefined, cluster: string | undefined): Inspector {
  const pages = asker(queueUrl, cluster);
  const ask = async <T>(question: Question): Promise<T> => (await pages<T>(question))[0] as T;
  const list = async <T>(question: Question): Promise<T[]> => (await pages<T[]>(question)).flat();
  return {
    release: (namespace, name) => ask({ ask: "release", namespace, name }),
    releases: (namespace, target) => list({ ask: "releases", namespace, target }),
    campaign: (namespace, name) => ask({ ask: "campaign", namespace, name }),
    campaigns: (namespace) => list({ ask: "campaigns", namespace }),
    async recent(namespace, scope) {
      const all = await pages<Listing>({ ask: "recent", namespace, scope });
      return {
        releases: all.flatMap(({ releases }) => releases),
        campaigns: all.flatMap(({ campaigns }) => campaigns),
      };
    },
    checkCampaign: (namespace, name, spec) => ask({ ask: "checkCampaign", namespace, name, spec }),
    planCampaign: (namespace, name, spec) => ask({ ask: "planCampaign", namespace, name, spec }),
    standing: (namespace, target) => ask({ ask: "standing", namespace, target }),
    check: (namespace, name, spec) => ask({ ask: "check", namespace, name, spec }),
    planPolicy: (namespace, name, spec, templates) =>
      ask({
        ask: "planPolicy",
        namespace,
        name,
        spec,
        templates: templates.map((each) => templateDocument.parse(each)),
      }),
    plan: (namespace, name, spec) => ask({ ask: "plan", namespace, name, spec }),
  };
}

/** The names of the stack's clusters. */
export async function remoteClusters(queueUrl: string | undefined): Promise<string[]> {
  return (await asker(queueUrl, undefined)<string[]>({ ask: "clusters" })).flat();
}

/** An answer comes as its pages, of which only a long list has more than one. */
function asker(queueUrl: string | undefined, cluster: string | undefined): <T>(question: Question) => Promise<T[]> {
  const [, region, account, prefix] = STACK_QUEUE.exec(queueUrl ?? "") ?? [];
  if (!region)
    throw new Stop(EXIT.badInput, "--remote needs BATON_QUEUE_URL to be the requests queue of a stack on AWS");
  const invoke = invoker(region, `${account}:function:${prefix}inspect`);
  let last = { ask: "", at: 0 };
  return async <T>(question: Question): Promise<T[]> => {
    if (last.ask === question.ask) await sleep(Math.max(0, last.at + MIN_REPEAT_INTERVAL - Date.now()));
    last = { ask: question.ask, at: Date.now() };
    const pages: T[] = [];
    let after: string | undefined;
    do {
      const reply = await invoke({ ...question, cluster, ...(after && { after }) });
      if ("problems" in reply) throw new BadInput(reply.problems);
      if ("error" in reply) throw new Error(reply.error);
      pages.push(reply.answer as T);
      after = reply.next;
    } while (after);
    return pages;
  };
}

function invoker(region: string, FunctionName: string): (question: Question) => Promise<Reply> {
  const loading = import("@aws-sdk/client-lambda").then(({ LambdaClient, InvokeCommand }) => ({
    client: new LambdaClient({ ...sdkSettings(70_000), region }),
    InvokeCommand,
  }));
  return async (question) => {
    const { client, InvokeCommand } = await loading;
    const call = new InvokeCommand({ FunctionName, Payload: JSON.stringify(question) });
    const { FunctionError, Payload } = await client
      .send(call, { abortSignal: AbortSignal.timeout(70_000) })
      .catch((error) => {
        throw new Error(
          `could not ask ${FunctionName} (${messageOf(error)}); without a kubeconfig this needs lambda:InvokeFunction on it`,
        );
      });
    const reply = JSON.parse(Payload?.transformToString() ?? "{}");
    return FunctionError ? { error: `the inspect function failed: ${reply.errorMessage}` } : reply;
  };
}
