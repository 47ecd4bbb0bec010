// The chart that `helm create` makes, with a ReleasePolicy added and no ignore rule. docs/gitops.md shows this run.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { eventually } from "../e2e/harness/eventually.ts";
import { scratchFile } from "../fixtures/cli.ts";
import { condaProgram } from "../sandbox/programs.ts";
import type { App } from "./harness/app.ts";
import { GRACE_SECONDS } from "./harness/manifests.ts";
import { testWithApp } from "./harness/test.ts";

const test = testWithApp().concurrent;

const POLICY = /```yaml\n(# templates\/policy.yaml\n[^`]*)```/.exec(readFileSync("docs/gitops.md", "utf8"))?.[1] ?? "";

/** The chart is made for nginx. This is what a BusyBox container needs in its place. */
const CONTAINER = `
          command: [sh, -c, 'case $VERSION in bad*) exit 1 ;; esac; echo "version $VERSION" > /site/index.html; exec httpd -f -p 80 -h /site']
          env: [{name: VERSION, value: {{ .Values.version }} }]
          lifecycle: {preStop: {sleep: {seconds: ${GRACE_SECONDS}}}}
      `.trimEnd();

async function createChart(app: App, major: number) {
  const { image, pullPolicy, gateway, kubeconfig } = app.settings;
  const [repository, tag] = image.split(/:(?=[^/]*$)/);
  const values = scratchFile("values.yaml", {
    replicaCount: 2,
    image: { repository, tag, pullPolicy },
    httpRoute: {
      enabled: true,
      parentRefs: [gateway],
      hostnames: [app.host],
      rules: [{ matches: [{ path: { value: "/" } }] }],
    },
    readinessProbe: { periodSeconds: 1, timeoutSeconds: 5 },
    livenessProbe: { timeoutSeconds: 5 },
    volumes: [{ name: "site", emptyDir: {} }],
    volumeMounts: [{ name: "site", mountPath: "/site" }],
  });
  const program = await condaProgram("helm", [`kubernetes-helm=${major}`]);
  const cwd = dirname(values);
  const helm = (...args: string[]) =>
    promisify(execFile)(program, [...args, "-n", app.namespace], { cwd, env: { HOME: cwd, KUBECONFIG: kubeconfig } });
  await helm("create", "web");
  const template = join(cwd, "web/templates/deployment.yaml");
  const made = readFileSync(template, "utf8")
    .replace(/imagePullPolicy: .*/, (line) => line + CONTAINER)
    .replace("      containers:", (line) => `      terminationGracePeriodSeconds: ${GRACE_SECONDS + 1}\n${line}`);
  writeFileSync(template, made);
  const hurried = POLICY.replace("duration: 5m", "duration: 10s").replace("spec:", `spec:\n  drain: ${GRACE_SECONDS}`);
  writeFileSync(
    join(cwd, "web/templates/policy.yaml"),
    hurried.replace("analysis:", "analysis:\n        interval: 3s"),
  );
  const upgrade = (version: string, ...more: string[]) =>
    helm("upgrade", "--install", "web", "./web", "-f", values, "--set", `version=${version}`, ...more);
  return { helm, upgrade };
}

test.for([3, 4])(
  "Helm %i installs, upgrades, rolls back and uninstalls under load",
  { timeout: 600_000 },
  async (major, { app }) => {
    const { helm, upgrade } = await createChart(app, major);
    const said: string[] = [];
    const verdict = async (): Promise<number | null> => {
      const { code, stdout, stderr } = await app.tryBaton("wait", "deploy/web");
      said.push(stdout + stderr);
      return code;
    };
    const pausedRelease = async (): Promise<string> => {
      const paused = ({ status }) => status?.phase === "Paused";
      return (
        await eventually(
          () => app.list("Release"),
          (all) => all.some(paused),
        )
      ).find(paused).metadata.name;
    };

    await upgrade("v1", "--wait");
    expect(await verdict()).toBe(0);
    const traffic = await app.load();

    await upgrade("v2");
    expect(await verdict()).toBe(0);
    await traffic.expectOnly("v2");

    await upgrade("bad");
    expect(await verdict()).toBe(3);
    await helm("rollback", "web");
    expect(await verdict()).toBe(0);
    await traffic.expectOnly("v2");

    await upgrade("v3");
    const overtaken = await pausedRelease();
    await app.baton("pause", overtaken);
    await upgrade("v3");
    await traffic.expectShare(traffic.gateway, "v3", 10);
    expect([...traffic.service.versions]).not.toContain("v3");
    await upgrade("v4");
    await app.ends(overtaken, "Superseded");
    // A person's pause holds the next Release too.
    await app.baton("resume", await pausedRelease());
    expect(await verdict()).toBe(0);
    await traffic.expectOnly("v4");

    await helm("rollback", "web", "2");
    expect(await verdict()).toBe(0);
    await traffic.expectOnly("v2");

    await upgrade("v5");
    await pausedRelease();
    await traffic.expectNoLoss();
    await helm("uninstall", "web");
    const kinds = ["Deployment", "ReplicaSet", "Pod", "Service", "HTTPRoute", "Release", "ReleasePolicy"] as const;
    await eventually(
      async () =>
        (await Promise.all(kinds.map((kind) => app.list(kind))))
          .flat()
          .map(({ kind, metadata }) => `${kind}/${metadata.name}`),
      (left) => left.length === 0,
    );
    traffic.figures.push(...said.slice(1, 3));
  },
);
