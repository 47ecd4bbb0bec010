// Read without the Kubernetes client library, which would run a kubeconfig's plugins and read the files that it names.
import { CORE_SCHEMA, load } from "js-yaml";
import { agentFor } from "../kube/connections.ts";
import type { Endpoint } from "../kube/transport.ts";

type Section = Readonly<Record<string, unknown>>;

const USE_TOKEN = "give the user a token or a client certificate";
const FLATTEN = "embed the file: kubectl config view --minify --flatten";

const REFUSED: Readonly<Record<string, string>> = {
  exec: USE_TOKEN,
  "auth-provider": USE_TOKEN,
  username: USE_TOKEN,
  tokenFile: USE_TOKEN,
  "token-file": USE_TOKEN,
  "client-certificate": FLATTEN,
  "client-key": FLATTEN,
  "certificate-authority": FLATTEN,
  as: "use the credentials of the identity itself",
  "proxy-url": "put the functions in a VPC that reaches the cluster",
};

/** The current context of a self-contained kubeconfig. No error quotes any of it. */
export function endpointOf(kubeconfig: string, secret: string): Endpoint {
  const refuse = (problem: string): never => {
    throw new Error(`the kubeconfig in the secret ${secret} ${problem}`);
  };
  const document = read(kubeconfig) ?? refuse("is not a YAML mapping; store the file as plain text");
  const context =
    entry(document, "context", document["current-context"]) ?? refuse("has no current context; set current-context");
  const cluster = entry(document, "cluster", context.cluster) ?? refuse("lacks its context's cluster; add it");
  const user = entry(document, "user", context.user) ?? refuse("lacks its context's user; add it");
  for (const [field, fix] of Object.entries(REFUSED)) {
    if (cluster[field] || user[field]) refuse(`uses ${field}, which is not allowed there; ${fix}`);
  }
  const server = String(cluster.server);
  if (!server.startsWith("https://")) refuse("has no https:// server; credentials travel only over TLS");
  const agent = agentFor(server, {
    ca: decoded(cluster["certificate-authority-data"]),
    cert: decoded(user["client-certificate-data"]),
    key: decoded(user["client-key-data"]),
    servername: cluster["tls-server-name"] ? String(cluster["tls-server-name"]) : undefined,
    rejectUnauthorized: cluster["insecure-skip-tls-verify"] !== true,
  });
  return { server, agent, headers: user.token ? { authorization: `Bearer ${String(user.token).trim()}` } : {} };
}

function read(text: string): Section | undefined {
  try {
    // An error quotes the text, so it is dropped.
    const document = load(text, { schema: CORE_SCHEMA });
    return document instanceof Object ? (document as Section) : undefined;
  } catch {
    return undefined;
  }
}

function entry(document: Section, kind: "context" | "cluster" | "user", name: unknown): Section | undefined {
  const list = document[`${kind}s`];
  return Array.isArray(list) ? list.find((each) => each?.name === name)?.[kind] : undefined;
}

function decoded(base64: unknown): Buffer | undefined {
  return base64 ? Buffer.from(String(base64), "base64") : undefined;
}
