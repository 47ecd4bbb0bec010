import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Context } from "aws-lambda";
import { afterAll, beforeAll, beforeEach, describe, expect, inject, it, onTestFinished, vi } from "vitest";
import { secretReader } from "../../shared/adapters/aws/secrets.ts";
import { configuredClusters } from "../../shared/adapters/clusters/configured.ts";
import type { ClusterConfig } from "../../shared/contract/config/clusters.ts";
import { MINUTE } from "../../shared/contract/duration.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import type { Cluster } from "../../shared/engine/ports.ts";
import { meteredSweep } from "../../shared/hosts/lambda/metered-sweep.ts";
import { findPrograms, type Programs } from "../sandbox/programs.ts";
import type { SandboxAccess } from "../sandbox/sandbox.ts";
import { ACCOUNT, type AwsStandIn, startAws } from "../stand-ins/aws.ts";
import { caOf, type Eks, startEks } from "../stand-ins/eks.ts";
import { flattened, secretsManager } from "../stand-ins/secrets-manager.ts";
import { sts } from "../stand-ins/sts.ts";

const CALLER = `arn:aws:iam::${ACCOUNT}:role/caller`;
const FOREIGN = "arn:aws:iam::210987654321:role/baton";
const PROD = { eks: { name: "prod" } };
const LAB = { kubeconfigSecret: "lab" };

const lab = inject("sandbox") as SandboxAccess;

describe.skipIf(!lab)("two real control planes", () => {
  let ahead = 0;
  const now = () => Date.now() + ahead;
  const identities = sts(now);
  const secrets = new Map<string, string>();
  let eks: Eks;
  let aws: AwsStandIn;

  const connect = (clusters: Record<string, ClusterConfig>) =>
    configuredClusters({ clusters }, { readSecret: secretReader({}, now), now });
  const only = (settings: ClusterConfig) => connect({ only: settings }).get();
  const read = ({ kube }: Cluster) => kube.list(KINDS.Deployment, { namespace: "kube-public" });
  const callers = (action: string) =>
    aws.calls.filter((call) => call.action === action).map(({ accessKeyId }) => identities.arnOf(accessKeyId));

  beforeAll(async () => {
    eks = await startEks((await findPrograms()) as Programs, "prod", identities);
    aws = await startAws({ sts: identities.service, eks: eks.service, secretsmanager: secretsManager(secrets) });
    const session = identities.issue(CALLER, 24 * 60 * MINUTE);
    vi.stubEnv("AWS_ENDPOINT_URL", aws.url);
    vi.stubEnv("AWS_ACCESS_KEY_ID", session.accessKeyId);
    vi.stubEnv("AWS_SECRET_ACCESS_KEY", session.secretAccessKey);
    vi.stubEnv("AWS_SESSION_TOKEN", session.sessionToken);
    eks.accessEntries.add(CALLER).add(FOREIGN);
  });

  beforeEach(() => {
    ahead += MINUTE;
    aws.calls.length = 0;
    eks.tokens.length = 0;
    secrets.set("lab", flattened(lab.adminKubeconfig));
  });

  afterAll(() => Promise.all([eks?.stop(), aws?.stop()]));

  it("are each reached under their own name, and not before they are used", async () => {
    const clusters = connect({ prod: PROD, lab: LAB });
    const service = {
      apiVersion: "v1",
      kind: "Service",
      metadata: { namespace: "kube-public", name: "in-prod" },
      spec: { clusterIP: "None" },
    };
    const find = (name: string) => clusters.get(name).kube.get(KINDS.Service, "kube-public", "in-prod");
    expect(aws.calls).toEqual([]);

    await clusters.get("prod").kube.create(service);
    expect(await find("prod")).toMatchObject(service);
    expect(await find("lab")).toBeUndefined();
  });

  it("share one token and one description among calls, and renew the token before it expires", async () => {
    const prod = only(PROD);
    await Promise.all([read(prod), read(prod), read(prod)]);
    expect(new Set(eks.tokens).size).toBe(1);

    ahead += 11 * MINUTE;
    await read(prod);
    expect(new Set(eks.tokens).size).toBe(2);
    expect(callers("eks:DescribeCluster")).toEqual([CALLER]);
  });

  it("get a new token within the call that meets a 401", async () => {
    // Tokens that are signed in the same second are the same.
    const ticking = () => {
      ahead += 1000;
      return now();
    };
    const prod = configuredClusters({ clusters: { prod: PROD } }, { readSecret: secretReader({}, now), now: ticking });
    eks.refuseOnce();
    expect(await read(prod.get())).toEqual([]);
    expect(new Set(eks.tokens).size).toBe(2);
  });

  it("say what to do when the role has no access entry", async () => {
    const stranger = only({ eks: { name: "prod", roleArn: `${FOREIGN}-stranger` } });
    await expect(read(stranger)).rejects.toThrow("give its role an access entry in the group baton");
  });

  it("follow a rotated CA within the call that meets it", async () => {
    eks.staleCas.push(caOf(lab.adminKubeconfig));
    expect(await read(only(PROD))).toEqual([]);
    expect(callers("eks:DescribeCluster")).toHaveLength(2);
  });

  it("use another account's role for the description, the token and `aws`, and assume it again in time", async () => {
    const prod = only({ eks: { name: "prod", region: "eu-west-1", roleArn: FOREIGN } });
    await read(prod);
    expect(callers("eks:DescribeCluster")).toEqual([FOREIGN]);
    expect(identities.verify(eks.tokens[0] ?? "", "prod")).toBe(FOREIGN);
    expect(prod.aws.region).toBe("eu-west-1");
    expect(identities.arnOf((await prod.aws.credentials?.())?.accessKeyId ?? "")).toBe(FOREIGN);
    expect(callers("sts:AssumeRole")).toEqual([CALLER]);

    ahead += 55 * MINUTE;
    await read(prod);
    expect(callers("sts:AssumeRole")).toEqual([CALLER, CALLER]);
  });

  it("follow a rotated kubeconfig", async () => {
    secrets.set("lab", flattened(lab.adminKubeconfig).replace(/"token":"[^"]+"/, '"token":"old"'));
    const cluster = only(LAB);
    await expect(read(cluster)).rejects.toMatchObject({ status: 401 });

    secrets.set("lab", flattened(lab.adminKubeconfig));
    ahead += 6 * MINUTE;
    expect(await read(cluster)).toEqual([]);
  });

  it("are swept, and reported on in time, beside a cluster that hangs", async () => {
    const silent = createServer((socket) => socket.on("error", () => {}));
    await once(silent.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void silent.close());
    const address = `https://127.0.0.1:${(silent.address() as AddressInfo).port}`;
    secrets.set("hung", flattened(lab.adminKubeconfig).replace(lab.server, address));
    const ports = { clusters: connect({ hung: { kubeconfigSecret: "hung" }, prod: PROD }), now, log: () => {} };
    const lines: unknown[] = [];
    const sweep = meteredSweep(ports, { stage: "test", write: (line) => lines.push(JSON.parse(line)) });
    const deadline = Date.now() + 10_000;

    await sweep({}, { getRemainingTimeInMillis: () => deadline - Date.now() } as Context);
    expect(Date.now()).toBeLessThan(deadline);
    expect(lines).toMatchObject([
      { Cluster: "prod", Unreachable: 0 },
      { Cluster: "hung", Unreachable: 1 },
      { Sweeps: 1 },
    ]);
  });
});
