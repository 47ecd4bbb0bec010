import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { providerRights } from "../../infra/kubernetes/provider-rights.ts";
import { config as configSchema } from "../../shared/contract/config.ts";
import { parse } from "../../shared/contract/parse.ts";
import { scratchFile } from "../fixtures/cli.ts";
import { programOrSkip } from "../sandbox/program-or-skip.ts";

const CHART = join(import.meta.dirname, "../../charts/baton");

const helm = await programOrSkip("helm", "kubernetes-helm");

const ofKind = (objects, wanted: string) => objects.filter(({ kind }) => kind === wanted);

/** Each right of the Roles in a line. */
function rightsOf(objects): string[] {
  return ofKind(objects, "Role")
    .flatMap(({ metadata, rules }) =>
      rules.flatMap(({ apiGroups, resources, verbs, resourceNames }) =>
        resourceNames.map((name) => `${metadata.namespace} ${verbs} ${apiGroups}/${resources} ${name}`),
      ),
    )
    .sort();
}

test.skipIf(!helm)("the chart gives its pod the rights on providers that baton install gives", async () => {
  const providers = {
    prom: { prometheus: { service: { namespace: "monitoring", name: "prometheus", port: 9090 } } },
    thanos: { prometheus: { service: { namespace: "monitoring", name: "thanos", port: 10902, scheme: "https" } } },
    checks: { web: { service: { namespace: "qa", name: "checks", port: "http", scheme: "http" } } },
    outside: { prometheus: { url: "https://prometheus.example" } },
    aws: { cloudwatch: {} },
  };
  const values = scratchFile("values.yaml", { image: { repository: "baton" }, config: { providers } });
  const args = ["template", "engine", CHART, "--namespace", "ops", "--values", values];
  const { stdout } = await promisify(execFile)(helm, args, { env: { HOME: dirname(values) } });
  const objects = parseAllDocuments(stdout).map((each) => each.toJS());

  expect(rightsOf(objects)).toHaveLength(3);
  expect(rightsOf(objects)).toEqual(rightsOf(providerRights(parse(configSchema, { providers }), "engines")));
  expect(ofKind(objects, "RoleBinding")).toMatchObject(
    ofKind(objects, "Role").map(({ metadata: { namespace, name } }) => ({
      metadata: { namespace },
      roleRef: { kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", namespace: "ops", name: "engine" }],
    })),
  );
});
