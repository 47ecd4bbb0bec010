import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { parse } from "../../../shared/contract/parse.ts";
import { type PolicySpec, policySpec } from "../../../shared/contract/policy.ts";
import { resolve } from "../../../shared/core/policy/policy.ts";

const target = { name: "web" };
const strategy = { canary: { steps: [{ setWeight: 20 }] } };

function policy(spec: Partial<PolicySpec>, name = "web") {
  return { apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name }, spec: { target, strategy, ...spec } };
}

test("a Release's own fields win, and a policy's own stay out of it", () => {
  const standing = policy({ drain: 5, maxGap: 60, trigger: "onTemplateChange", historyLimit: 3 });
  expect(resolve({ target, drain: 0 }, [standing], [], "shop")).toEqual({
    policy: "web",
    settings: { strategy, maxGap: 60 },
  });
});

test.for([
  [{ change: { patch: { spec: {} } } }, /spec.change.patch: .* images only/],
  [{ readinessTolerance: 100 }, /spec.readinessTolerance: .* enforced/],
] as const)("enforce refuses %j", ([more, message]) => {
  expect(() => resolve({ target, ...more }, [policy({ enforce: true })], [], "shop")).toThrow(message);
});

test("two policies for one target are refused", () => {
  expect(() => resolve({ target }, [policy({}, "a"), policy({}, "b")], [], "shop")).toThrow(
    /two ReleasePolicies, a and b/,
  );
});

test("a trigger needs a Deployment and a strategy", () => {
  const { spec } = parseYaml(readFileSync(new URL("../../../examples/policy.yaml", import.meta.url), "utf8"));
  expect(parse(policySpec, spec).trigger).toBe("onTemplateChange");
  expect(() => parse(policySpec, { ...spec, strategy: undefined })).toThrow(/needs a strategy/);
  expect(() => parse(policySpec, { ...spec, target: { ...target, kind: "Service" } })).toThrow(/no template/);
});
