import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { transportFor, writeKubeconfig } from "./connect.ts";
import { type Daemon, startDaemon } from "./daemon.ts";
import { freePort } from "./ports.ts";
import type { Programs } from "./programs.ts";
import { scratchFolder } from "./scratch-folder.ts";

export interface ControlPlaneOptions {
  readonly apiServerFlags?: readonly string[];
  readonly controllerManagerFlags?: readonly string[];
}

export interface ControlPlane {
  readonly server: string;
  readonly adminKubeconfig: string;
  /** The user `engine` in the group `baton`, with no rights until RBAC gives some. */
  readonly engineKubeconfig: string;
  /** One JSON line for each call by `admin` or `engine`. */
  readonly auditLog: string;
  /** For stand-ins of cluster components, whose calls stay out of the audit log. */
  readonly systemKubeconfig: string;
  pidOf(program: keyof Programs): number | undefined;
  /** Kills the API server. Its state, address and certificate outlast that. */
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  stop(): Promise<void>;
}

interface Layout {
  readonly file: (name: string) => string;
  readonly apiPort: number;
  readonly etcdUrl: string;
  readonly etcdPeerUrl: string;
}

const GROUPS = { admin: "system:masters", system: "system:masters", engine: "baton" };

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "None", users: ["system:apiserver", "system"] }, { level: "Metadata" }],
};

/** Starts etcd, kube-apiserver and kube-controller-manager on loopback. */
export async function startControlPlane(programs: Programs, options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const folder = await scratchFolder();
  const layout = await layOut(folder.path);
  const { file } = layout;
  const daemons = new Map<keyof Programs, Daemon>();

  async function run(program: keyof Programs, flags: string[], probe: () => Promise<boolean>): Promise<void> {
    await daemons.get(program)?.stop();
    const daemon = startDaemon(programs[program], flags, file(`${program}.log`));
    daemons.set(program, daemon);
    await daemon.until(probe);
  }
  const serves = (path: string) => async () =>
    (await transportFor(file("system.kubeconfig"))({ method: "GET", path })).status === 200;

  const plane: ControlPlane = {
    ...writeCredentials(layout),
    auditLog: file("audit.log"),
    pidOf: (program) => daemons.get(program)?.pid,
    stopApiServer: async () => daemons.get("apiServer")?.stop(),
    startApiServer: () =>
      run("apiServer", [...apiServerFlags(layout), ...(options.apiServerFlags ?? [])], serves("/readyz")),
    async stop() {
      await Promise.all([...daemons.values()].map((daemon) => daemon.stop()));
      await folder.remove();
    },
  };
  try {
    await run("etcd", etcdFlags(layout), async () => (await fetch(`${layout.etcdUrl}/health`)).ok);
    await plane.startApiServer();
    const flags = [...controllerManagerFlags(layout), ...(options.controllerManagerFlags ?? [])];
    await run("controllerManager", flags, serves("/api/v1/namespaces/default/serviceaccounts/default"));
    return plane;
  } catch (error) {
    await plane.stop();
    throw error;
  }
}

async function layOut(folder: string): Promise<Layout> {
  return {
    file: (name) => join(folder, name),
    apiPort: await freePort(),
    etcdUrl: `http://127.0.0.1:${await freePort()}`,
    etcdPeerUrl: `http://127.0.0.1:${await freePort()}`,
  };
}

function writeCredentials({ file, apiPort }: Layout) {
  const server = `https://127.0.0.1:${apiPort}`;
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(file("service-accounts.key"), privateKey.export({ type: "sec1", format: "pem" }));
  writeFileSync(file("audit-policy.json"), JSON.stringify(AUDIT_POLICY));
  const addUser = (user: keyof typeof GROUPS) => {
    const token = randomUUID();
    writeFileSync(file("tokens.csv"), `${token},${user},${user},${GROUPS[user]}\n`, { flag: "a" });
    // The API server signs this certificate itself when it first starts.
    return writeKubeconfig(file(`${user}.kubeconfig`), { server, token, caFile: file("tls/apiserver.crt") });
  };
  return {
    server,
    adminKubeconfig: addUser("admin"),
    engineKubeconfig: addUser("engine"),
    systemKubeconfig: addUser("system"),
  };
}

function etcdFlags({ file, etcdUrl, etcdPeerUrl }: Layout): string[] {
  return [
    `--data-dir=${file("etcd")}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=${etcdPeerUrl}`,
    `--initial-advertise-peer-urls=${etcdPeerUrl}`,
    `--initial-cluster=default=${etcdPeerUrl}`,
    "--logger=zap",
    "--unsafe-no-fsync",
  ];
}

function apiServerFlags({ file, apiPort, etcdUrl }: Layout): string[] {
  return [
    `--etcd-servers=${etcdUrl}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    `--secure-port=${apiPort}`,
    `--cert-dir=${file("tls")}`,
    // A loopback address is not a valid endpoint of the `kubernetes` Service.
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--service-account-issuer=https://kubernetes.default.svc",
    `--service-account-key-file=${file("service-accounts.key")}`,
    `--service-account-signing-key-file=${file("service-accounts.key")}`,
    // Otherwise the first pods of a new namespace race its default ServiceAccount and are refused, and a new Node
    // keeps its not-ready taint, which the node lifecycle controller would lift.
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    `--token-auth-file=${file("tokens.csv")}`,
    "--authorization-mode=RBAC",
    `--audit-policy-file=${file("audit-policy.json")}`,
    `--audit-log-path=${file("audit.log")}`,
    // WatchList needs a newer etcd than conda-forge has.
    "--feature-gates=MutatingAdmissionPolicy=true,WatchList=false",
    "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
  ];
}

function controllerManagerFlags({ file }: Layout): string[] {
  return [
    `--kubeconfig=${file("system.kubeconfig")}`,
    "--secure-port=0",
    "--leader-elect=false",
    // The kubelet stand-in sends no heartbeats, for which this controller would evict every pod.
    "--controllers=*,-node-lifecycle-controller",
    `--root-ca-file=${file("tls/apiserver.crt")}`,
    `--service-account-private-key-file=${file("service-accounts.key")}`,
    `--flex-volume-plugin-dir=${file("volume-plugins")}`,
    "--horizontal-pod-autoscaler-sync-period=1s",
    "--kube-api-qps=500",
    "--kube-api-burst=1000",
    "--feature-gates=WatchListClient=false",
  ];
}
