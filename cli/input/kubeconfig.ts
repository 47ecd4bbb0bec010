import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { emptyKubeConfig } from "../../shared/adapters/kube/kubeconfig.ts";
import { EXIT, Stop } from "../exit.ts";
import { readText } from "./documents.ts";

const SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token";

export interface SalvagedKubeconfig {
  readonly kubeconfig: KubeConfig;
  /** Why a file could not be read. */
  readonly problem?: Stop;
}

/**
 * Finds and merges kubeconfig files as kubectl does: the first to define a name wins. If one is broken, this keeps
 * what the files before it define in full, since nothing later could override that.
 */
export async function salvageKubeconfig(
  named: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<SalvagedKubeconfig> {
  if (named && !existsSync(named)) throw new Stop(EXIT.badInput, `--kubeconfig: there is no such file as ${named}`);
  const listed = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME ?? homedir(), ".kube", "config")];
  const parts: KubeConfig[] = [];
  let problem: Stop | undefined;
  for (const file of named ? [named] : listed.filter(existsSync)) {
    const part = await loadFile(file);
    if (part instanceof Stop) {
      problem = part;
      break;
    }
    parts.push(part);
  }
  if (parts.length === 0 && !problem && isInPod(env)) return { kubeconfig: await inClusterConfig(env) };
  const merged = await emptyKubeConfig();
  const clusters = parts.flatMap((part) => part.clusters);
  const users = parts.flatMap((part) => part.users);
  const contexts = parts.flatMap((part) => part.contexts);
  const isWhole = (name: string): boolean => {
    const { cluster, user } = contexts.find((each) => each.name === name) ?? {};
    return clusters.some((each) => each.name === cluster) && (!user || users.some((each) => each.name === user));
  };
  merged.loadFromOptions({
    clusters,
    users,
    contexts: contexts.filter(({ name }) => !problem || isWhole(name)),
    currentContext: parts.find(({ currentContext }) => currentContext)?.currentContext,
  });
  return { kubeconfig: merged, problem };
}

function isInPod(env: NodeJS.ProcessEnv): boolean {
  return Boolean(env.KUBERNETES_SERVICE_HOST) && existsSync(SERVICE_ACCOUNT_TOKEN);
}

/** The pod's own cluster and ServiceAccount. The token is read again as it rotates. */
export async function inClusterConfig(env: NodeJS.ProcessEnv): Promise<KubeConfig> {
  if (!isInPod(env))
    throw new Stop(
      EXIT.badInput,
      "inCluster needs a pod with a ServiceAccount token; elsewhere, give the cluster a context",
    );
  const config = await emptyKubeConfig();
  config.loadFromCluster();
  return config;
}

async function loadFile(file: string): Promise<KubeConfig | Stop> {
  const config = await emptyKubeConfig();
  try {
    const text = await readText(file);
    if (text.trim() === "") return config;
    config.loadFromString(text, { onInvalidEntry: "filter" });
  } catch (error) {
    // A YAML error quotes the lines around it, which hold credentials.
    const [cause] = (error as Error).message.split("\n");
    return new Stop(EXIT.badInput, `cannot read the kubeconfig ${file}: ${cause}`);
  }
  config.makePathsAbsolute(dirname(resolve(file)));
  return config;
}

/** The same config, seen from another context. */
export function inContext(config: KubeConfig, context: string): KubeConfig {
  const copy = new (config.constructor as new () => KubeConfig)();
  copy.loadFromOptions({ ...config, currentContext: context });
  return copy;
}
