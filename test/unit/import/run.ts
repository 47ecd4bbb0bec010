// biome-ignore-all lint/suspicious/noExplicitAny: tests reach into manifests of every kind

import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parseAllDocuments, parse as parseYaml } from "yaml";
import { toYaml } from "../../../cli/output/data.ts";
import { routersOf } from "../../../shared/adapters/routers/index.ts";
import { config as configSchema } from "../../../shared/contract/config.ts";
import { parse } from "../../../shared/contract/parse.ts";
import { policySpec } from "../../../shared/contract/policy.ts";
import { resolveStrategy } from "../../../shared/core/analysis/templates.ts";
import { checkSpec } from "../../../shared/core/release/preflight/rules.ts";
import { checkQueries } from "../../../shared/core/release/variables.ts";
import { configuredProviders } from "../../../shared/engine/observe/providers.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";

const documentsOf = (text: string): any[] => parseAllDocuments(text, { version: "1.1" }).map((each) => each.toJS());

export const inputText = (name: string): string => readFileSync(`${import.meta.dirname}/inputs/${name}.yaml`, "utf8");
export const input = (name: string): any[] => documentsOf(inputText(name));

/** The strategy as a Release would run it, with its templates' arguments in the queries. */
function writtenOut(strategy: unknown) {
  return JSON.parse(JSON.stringify(strategy), (_, value) => {
    if (value?.template === undefined || !value.name) return value;
    const { template, args, ...metric } = value;
    return args
      ? { ...metric, query: metric.query.replace(/\{\{\s*args\.([\w-]+)\s*\}\}/g, (_, name) => args[name]) }
      : metric;
  });
}

/** Imports with no kubeconfig, and holds every policy that is printed to Baton's own checks and the printed config. */
export async function runImport(source: string | object[], ...flags: string[]) {
  const text = typeof source === "string" ? source : source.map((each) => toYaml(each)).join("---\n");
  const outcome = await runBaton(["import", "-f", scratchFile("in.yaml", text), ...flags], {});
  const objects = documentsOf(outcome.stdout);
  const config = parse(configSchema, parseYaml(/baton\.config\.yaml:\n(.*?)\n\n/s.exec(outcome.stderr)?.[1] ?? "{}"));
  const { catalog } = configuredProviders(config, () => Promise.reject(new Error("no secret is read")), Date.now);
  const policies = objects.filter(({ kind }) => kind === "ReleasePolicy");
  const specs = policies.map((policy) => {
    const written = parse(policySpec, policy.spec);
    const resolvedStrategy = resolveStrategy(written, objects, written.target.kind !== "Service");
    const spec = { ...written, resolvedStrategy };
    checkSpec(spec);
    checkQueries(spec, catalog, spec.service !== undefined, routersOf({ spec }));
    return objects.some(({ kind }) => kind.endsWith("Template"))
      ? { ...policy.spec, strategy: writtenOut(resolvedStrategy ?? written.strategy) }
      : policy.spec;
  });
  const [spec] = specs;
  return { ...outcome, objects, config, spec, steps: spec?.strategy.canary?.steps };
}

export async function imported(source: string | object[]) {
  const result = await runImport(source);
  expect(result.code, result.stderr).toBe(0);
  return result;
}

export async function expectRefused(source: object[], problem: string): Promise<void> {
  const { code, stdout, stderr } = await runImport(source);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(problem);
}
