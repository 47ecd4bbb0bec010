// `npm start`: a good release and a bad one, on a cluster of their own that is gone afterwards.
import { devNull } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { EXIT } from "../../cli/exit.ts";
import { readDocuments } from "../../cli/input/documents.ts";
import { painter, show } from "../../cli/output/terminal.ts";
import { baton } from "../../cli/program.ts";
import { install } from "../../infra/kubernetes/install.ts";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { type Deployment, type KubeObject, withMetadata } from "../../shared/core/kubernetes/objects.ts";
import { ModelCluster } from "../model/cluster.ts";
import { serveModel } from "../model/serve.ts";
import { transportFor } from "../sandbox/connect.ts";
import { findPrograms } from "../sandbox/programs.ts";
import { startSandbox } from "../sandbox/sandbox.ts";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
process.env.AWS_EC2_METADATA_DISABLED = "true";

const { stdout, stderr } = process;
const paint = painter(stdout, process.env);
const heading = (text: string) => show(stdout, ["", paint(text, "bold")]);

async function startCluster() {
  const programs = await findPrograms((reason) => show(stdout, [paint(`No Kubernetes here: ${reason}`, "yellow")]));
  if (!programs) {
    heading("Running on a MODEL of a cluster, in this process. Install micromamba to get a real control plane.");
    const { kubeconfig, stop } = await serveModel(new ModelCluster({ now: Date.now }));
    return { admin: new KubeClient(transportFor(kubeconfig)), kubeconfig, stop };
  }
  heading("Starting a real Kubernetes control plane on loopback, with a stand-in for the kubelet.");
  const { adminKubeconfig, engineKubeconfig, stop } = await startSandbox(programs);
  const admin = new KubeClient(transportFor(adminKubeconfig));
  await install(admin);
  return { admin, kubeconfig: engineKubeconfig, stop };
}

async function deployApp(admin: KubeClient) {
  for (const { value } of await readDocuments("examples/web.yaml")) {
    await admin.create(withMetadata(value as KubeObject, { namespace: "default" }));
  }
  for (let tries = 0; tries < 300; tries++) {
    const web = await admin.get<Deployment>(KINDS.Deployment, "default", "web");
    if (web?.status?.availableReplicas === web?.spec.replicas) return;
    await sleep(100);
  }
  throw new Error("the example app did not become ready");
}

const cluster = await startCluster();
// The demo must not pick up the user's own clusters or config.
const env = { KUBECONFIG: cluster.kubeconfig, BATON_CONFIG: devNull, USER: "demo", NO_COLOR: process.env.NO_COLOR };

async function demonstrate(title: string, line: string, expected: number) {
  heading(title);
  show(stdout, [paint(`$ baton ${line}`, "cyan")]);
  const code = await baton(line.split(" "), { env, stdout, stderr, signal: new AbortController().signal });
  if (code !== expected) throw new Error(`baton ${line} exited with ${code}, not ${expected}`);
}

try {
  await deployApp(cluster.admin);
  await demonstrate("What would a release do?", "plan -f examples/release.yaml", EXIT.done);
  await demonstrate("A good version is promoted.", "run -f examples/release.yaml", EXIT.done);
  await demonstrate("A version that crashes is rolled back.", "run -f examples/bad-release.yaml", EXIT.aborted);
  await demonstrate("Both are on record, and nothing else of Baton's is left.", "list", EXIT.done);
} finally {
  await cluster.stop();
}
