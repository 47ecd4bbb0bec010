// A real control plane made to behave like EKS: it has a webhook check each token with STS and map it to groups.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { install } from "../../infra/kubernetes/install.ts";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { transportFor, writeKubeconfig } from "../sandbox/connect.ts";
import type { Programs } from "../sandbox/programs.ts";
import { type Sandbox, startSandbox } from "../sandbox/sandbox.ts";
import { scratchFolder } from "../sandbox/scratch-folder.ts";
import { ACCOUNT, type Service, serve } from "./aws.ts";
import type { Sts } from "./sts.ts";

export interface Eks {
  readonly sandbox: Sandbox;
  readonly service: Service;
  /** The roles that are in the group `baton`. */
  readonly accessEntries: Set<string>;
  /** The tokens that the API server asked about, in order. It remembers its answers. */
  readonly tokens: string[];
  /** Has the next token that is shown refused. */
  refuseOnce(): void;
  /** What the next calls of DescribeCluster give in place of the true CA. */
  readonly staleCas: string[];
  stop(): Promise<void>;
}

/** With Baton's CRDs and rights installed. */
export async function startEks(programs: Programs, name: string, sts: Sts): Promise<Eks> {
  const state = { accessEntries: new Set<string>(), tokens: [] as string[] };
  let refusing = false;
  const staleCas: string[] = [];
  const webhook = await serve(async (_, body) => {
    const review = JSON.parse(body);
    state.tokens.push(review.spec.token);
    const username = refusing ? "" : sts.verify(review.spec.token, name);
    refusing = false;
    const status = { authenticated: state.accessEntries.has(username), user: { username, groups: ["baton"] } };
    return { body: JSON.stringify({ ...review, status }) };
  });
  const folder = await scratchFolder();
  const hook = writeKubeconfig(join(folder.path, "webhook"), { server: webhook.url, token: "unused" });
  const sandbox = await startSandbox(programs, {
    apiServerFlags: [`--authentication-token-webhook-config-file=${hook}`],
  });
  await install(new KubeClient(transportFor(sandbox.adminKubeconfig)));
  return {
    ...state,
    staleCas,
    sandbox,
    refuseOnce() {
      refusing = true;
    },
    service({ path, region }) {
      const call = {
        action: "eks:DescribeCluster",
        resource: `arn:aws:eks:${region}:${ACCOUNT}:cluster/${path.split("/")[2]}`,
      };
      if (path !== `/clusters/${name}`) return { ...call, status: 404, body: '{"message":"No cluster found"}' };
      const certificateAuthority = { data: staleCas.shift() ?? caOf(sandbox.adminKubeconfig) };
      return { ...call, body: JSON.stringify({ cluster: { endpoint: sandbox.server, certificateAuthority } }) };
    },
    stop: async () => void (await Promise.all([sandbox.stop(), webhook.stop(), folder.remove()])),
  };
}

/** In base64, from one of the sandbox's kubeconfigs. */
export function caOf(kubeconfig: string): string {
  const { clusters } = JSON.parse(readFileSync(kubeconfig, "utf8"));
  return readFileSync(clusters[0].cluster["certificate-authority"], "base64");
}
