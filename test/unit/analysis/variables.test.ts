import { expect, test } from "vitest";
import { datadogProvider } from "../../../shared/adapters/providers/datadog.ts";
import { albIngress, dimensionsOf } from "../../../shared/adapters/routers/alb/index.ts";
import { fill, withStableAsCanary } from "../../../shared/core/analysis/variables.ts";
import { variableNames, variablesOf } from "../../../shared/core/release/variables.ts";

const ARN = "arn:aws:elasticloadbalancing:eu-west-1:111122223333";
const SPEC = { target: { name: "web.eu" }, router: { albIngress: { name: "web" } } };
const CLAIM = {
  services: ["shop-front"],
  stableHash: "5d4f",
  canary: "web.eu-canary-1a2b",
  canaryHash: "7c9b",
  canaryReplicaSet: "web.eu-canary-1a2b-7c9b",
  backends: { namespace: "shop", stable: "shop-front", canary: "shop-front-canary" },
};
const ALB = {
  loadBalancer: `${ARN}:loadbalancer/app/lb/1`,
  canary: [`${ARN}:targetgroup/c/2`],
  stable: [`${ARN}:targetgroup/s/3`],
};

function variables(spec: object = SPEC, claim: object = CLAIM) {
  return {
    ...variablesOf("prod", { metadata: { namespace: "shop", name: "v2" }, spec } as never, claim as never),
    ...dimensionsOf(ALB),
  };
}

function filled(query: string, more: object = {}): string {
  return fill(query, { variables: variables(), windowLength: 90_000, escape: (value) => value, ...more });
}

test("every variable that is offered has its value", () => {
  const values = variableNames(SPEC, [albIngress], true, false).map((name) => [name, filled(`{{${name}}}`)]);
  expect(Object.fromEntries(values)).toEqual({
    cluster: "prod",
    namespace: "shop",
    release: "v2",
    target: "web.eu",
    window: "90s",
    service: "shop-front",
    loadBalancer: "app/lb/1",
    "canary.hash": "7c9b",
    "canary.pods": "web\\.eu-canary-1a2b-7c9b-.*",
    "canary.workload": "web.eu-canary-1a2b",
    "canary.service": "shop-front-canary",
    "canary.targetGroup": "targetgroup/c/2",
    "stable.hash": "5d4f",
    "stable.pods": "web\\.eu-5d4f-.*",
    "stable.workload": "web.eu",
    "stable.service": "shop-front",
    "stable.targetGroup": "targetgroup/s/3",
  });
});

test("in blue-green the canary's Service is the preview", () => {
  const claim = { ...CLAIM, backends: undefined, previewService: "preview" };
  expect(variables(SPEC, claim)).toMatchObject({ "canary.service": "preview", "stable.service": "shop-front" });
});

test("a pod pattern matches the pods of a name that Kubernetes cuts short", () => {
  const pattern = variables({ target: { name: "a".repeat(56) } })["stable.pods"];
  expect(`${"a".repeat(56)}-5x7k2p`).toMatch(new RegExp(`^${pattern}$`));
});

test("a pod pattern is a wildcard in Datadog", () => {
  const provider = datadogProvider({ apiKey: { env: "A" }, applicationKey: { env: "B" } });
  expect(filled("m{pod_name:{{canary.pods}}}", { escape: provider.escape })).toBe(
    "m{pod_name:web.eu-canary-1a2b-7c9b-*}",
  );
});

test("side is the canary or stable, spaces are allowed, and values are escaped", () => {
  expect(["canary", "stable"].map((side) => filled("{{ side.hash }}", { side }))).toEqual(["7c9b", "5d4f"]);
  expect(filled("{{release}} {{window}}", { escape: (value) => `$&<${value}>` })).toBe("$&<v2> $&<90s>");
});

test.each([
  ['m{a=~"{{target}}-x", b="{{target}}"}', String.raw`m{a=~"web\.eu-x", b="web.eu"}`],
  ["m{a !~ 'x|{{target}}'}", String.raw`m{a !~ 'x|web\.eu'}`],
  [String.raw`m{a=~"\"{{target}}"}`, String.raw`m{a=~"\"web\.eu"}`],
  ['m{a=~"{{stable.pods}}"}', String.raw`m{a=~"web\.eu-5d4f-.*"}`],
])("a name in a regular expression matches only itself: %s", (query, expected) => {
  expect(filled(query)).toBe(expected);
});

test("a variable with no value is an error, never an empty string", () => {
  expect(() => filled("{{canary.hash}}", { variables: {} })).toThrow("{{canary.hash}} has no value");
});

test("stable stands in for a canary that is not there yet", () => {
  expect(withStableAsCanary(variables())).toMatchObject({ "canary.hash": "5d4f", "canary.service": "shop-front" });
});
