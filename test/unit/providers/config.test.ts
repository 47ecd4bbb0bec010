import { expect, it } from "vitest";
import { iamActions, secretsOf } from "../../../shared/adapters/providers/needs.ts";
import { hook } from "../../../shared/contract/config/hooks.ts";
import { provider } from "../../../shared/contract/config/providers.ts";
import { parse } from "../../../shared/contract/parse.ts";

const url = "https://metrics.example";
const secret = { env: "SECRET" };

it.each([
  ["a password in a URL", provider, { web: { url: "https://me:hunter2@metrics.example" } }, "no user or password"],
  ["a query in a base URL", provider, { web: { url: `${url}?key=hunter2` } }, "remove the ?"],
  ["a password in a hook's URL", hook, { url: "https://me:hunter2@ci.example", signingSecret: secret }, "no user"],
  ["a token in place of a secret", provider, { web: { url, auth: { bearer: "hunter2" } } }, "{env: NAME}"],
  ["a signing secret in the open", hook, { url, signingSecret: "hunter2" }, "{env: NAME}"],
])("refuses %s without quoting it", (_, schema, input, advice) => {
  expect(() => parse(schema, input)).toThrow(advice);
  expect(() => parse(schema, input)).not.toThrow("hunter2");
});

it.each([
  [{ prometheus: { url, auth: { bearer: secret }, headers: { a: "b", c: secret } } }, [], 2],
  [{ prometheus: { url, auth: { sigv4: { region: "eu-west-1" } } } }, ["aps:QueryMetrics"], 0],
  [{ cloudwatch: {} }, ["cloudwatch:GetMetricData"], 0],
  [{ cloudwatchAlarms: {} }, ["cloudwatch:DescribeAlarms"], 0],
  [{ datadog: { apiKey: secret, applicationKey: secret } }, [], 2],
])("knows what %j needs", (input, actions, secrets) => {
  const config = parse(provider, input);
  expect(iamActions(config)).toEqual(actions);
  expect(secretsOf(config)).toEqual(Array(secrets).fill(secret));
});
