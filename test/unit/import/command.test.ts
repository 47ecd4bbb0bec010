import { dirname } from "node:path";
import { expect, test } from "vitest";
import { toYaml } from "../../../cli/output/data.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { expectRefused, imported, input, inputText, runImport } from "./run.ts";

const KINDS = ["argo", "flagger", "kruise"];

function mappingsOf(value: unknown): object[] {
  if (typeof value !== "object" || value === null) return [];
  return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(mappingsOf)];
}

test.for(KINDS)("%s: a new field in any mapping is either reported or in the output", async (kind) => {
  const specs = (documents) => mappingsOf(documents.filter((each) => each.kind !== "Service").map(({ spec }) => spec));
  const { length } = specs(input(kind));
  expect(length).toBeGreaterThan(8);
  for (let index = 0; index < length; index++) {
    const documents = input(kind);
    Object.assign(specs(documents)[index] ?? {}, { novelty: "x" });
    const { code, stdout, stderr } = await runImport(documents);
    if (code === 0) expect(stdout, `mapping ${index}`).toContain("novelty");
    else expect(stderr, `mapping ${index}`).toMatch(/novelty|matches\[0\]: /);
  }
});

test("a gap is told by line and path; --partial prints the rest, says so in it, and holds it", async () => {
  const text = inputText("argo").replace(/- pause: .*90.*/, "- experiment: {duration: 1h}");
  const gap = "in.yaml:37: spec.strategy.canary.steps[1].experiment: Baton runs no experiments";
  expect(await runImport(text)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(gap) });
  const partial = await runImport(text, "--partial");
  expect(partial).toMatchObject({ code: 0, stderr: expect.stringContaining(gap), spec: { holdBeforePromotion: true } });
  expect(partial.stdout).toContain(gap);
  expect(partial.steps[1]).toEqual({ pause: {} });
});

test("one List may hold all three tools' objects, which share a provider", async () => {
  const { objects, config } = await imported([{ apiVersion: "v1", kind: "List", items: KINDS.flatMap(input) }]);
  expect(objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
    "Deployment web",
    "AnalysisTemplate errors-web",
    "ReleasePolicy web",
    "ReleasePolicy cart",
    "ReleasePolicy search",
  ]);
  expect(config.providers).toEqual({ prometheus: { prometheus: { url: "https://prometheus.shop.example" } } });
});

test.for(KINDS)("%s: the cut-over is numbered, and can be undone", async (kind) => {
  expect((await imported(inputText(kind))).stderr).toMatch(/1\. Wait.*kubectl -n shop apply -f OUTPUT\n +Undo: /s);
});

test("a file with nothing to import, an unknown Rollout, or two for one target is refused", async () => {
  const [service, rollout] = input("argo");
  await expectRefused([service], "holds no Argo or Kruise Rollout");
  await expectRefused([{ ...rollout, apiVersion: "example.com/v1" }, ...input("kruise")], "apiVersion: this Rollout");
  await expectRefused([...input("kruise"), ...input("kruise")], "an earlier object also releases Deployment search");
});

test("a template that nothing uses is named, as is a misspelt kind", async () => {
  const { stderr } = await imported([...input("kruise"), input("argo")[2], { ...input("flagger")[0], kind: "Canry" }]);
  expect(stderr).toContain("AnalysisTemplate errors is not imported");
  expect(stderr).toContain("Canry cart is not imported");
});

test("credentials are never echoed", async () => {
  const [, rollout, template] = input("argo");
  const [metric] = template.spec.metrics;
  const prometheus = (more) => ({ prometheus: { query: "up", address: "https://p.shop.example", ...more } });
  const providers = [
    prometheus({ address: "https://hunter2:hunter2@p.shop.example" }),
    prometheus({ address: "https://p.shop.example?x=hunter2" }),
    prometheus({ headers: [{ key: "X-Key", value: "hunter2" }] }),
    prometheus({ authentication: { oauth2: { clientSecret: "hunter2" } } }),
    prometheus({ query: 'up{x="{{args.api-token}}"}' }),
    { web: { url: "https://w.shop.example/ok?access_token=hunter2" } },
  ];
  template.spec.args.push({ name: "api-token", value: "hunter2" });
  template.spec.metrics = providers.map((provider, index) => ({ ...metric, name: `m${index}`, provider }));
  rollout.metadata.annotations = { "kubectl.kubernetes.io/last-applied-configuration": "hunter2" };
  const flagger = input("flagger");
  Object.assign(flagger[0].spec.analysis.webhooks[0], {
    url: "https://h.example/hunter2",
    metadata: { passwd: "hunter2" },
  });
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { key: "hunter2" } };
  const { stdout, stderr, config, objects } = await runImport([rollout, template, ...flagger, secret], "--partial");
  expect(objects).toHaveLength(4);
  expect(stdout + stderr).not.toContain("hunter2");
  expect(config.providers?.prometheus?.prometheus?.headers).toEqual({
    Authorization: { env: "BATON_PROMETHEUS_AUTHORIZATION" },
  });
});

test("a field's name cannot break out of its comment, or reach the terminal raw", async () => {
  const documents = input("kruise");
  documents[0].spec["x\nkind: Secret\u001b[2J"] = 1;
  const { objects, stdout, stderr } = await runImport(documents, "--partial");
  expect(objects.map(({ kind }) => kind)).toEqual(["ReleasePolicy"]);
  expect(stdout + stderr).not.toContain("\u001b");
});

test("objects that refer to each other may be in separate files, and a folder's", async () => {
  const [service, rollout, template] = input("argo");
  const folder = dirname(scratchFile("template.yaml", template));
  const args = ["-f", scratchFile("service.yaml", service), "-f", scratchFile("rollout.yaml", rollout), "-f", folder];
  const { code, stdout } = await runBaton(["import", ...args], {});
  expect({ code, stdout }).toEqual({ code: 0, stdout: (await imported(inputText("argo"))).stdout });
});

test("a pod template keeps the meaning that kubectl gives it", async () => {
  const documents = input("argo");
  documents[1].spec.template.spec.volumes = "VOLUMES";
  const volumes = '[{name: "0o17", secret: {defaultMode: 0400, optional: yes}, size: 9007199254740993}]';
  const { stdout } = await imported(documents.map((each) => toYaml(each).replace("VOLUMES", volumes)).join("---\n"));
  expect(stdout).toMatch(/name: "0o17"\s+secret:\s+defaultMode: 256\s+optional: true\s+size: 9007199254740993\n/);
});

test("an unquoted yes is refused where text is expected, and never becomes another header value", async () => {
  const { code, stderr } = await runImport(inputText("kruise").replace('"yes"', "yes"));
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/:\d+: .*value: expected text/) });
});
