import * as z from "zod";
import { choice, dnsLabel, duration, fields, integer, oneOf, text } from "../fields.ts";
import { baseUrl, headers } from "./endpoint.ts";
import { secretRef } from "./secret.ts";

const schemes = {
  bearer: secretRef,
  basic: fields({ username: text(256), password: secretRef }),
};

const sigv4 = fields({ region: text(32) }).describe("For Amazon Managed Service for Prometheus.");
const region = text(32).optional().describe("Default: the cluster's.");
const offset = (usual: string) =>
  duration().optional().describe(`How far back to read, since data arrives late. Default: ${usual}.`);

const service = fields({
  namespace: dnsLabel,
  name: dnsLabel,
  port: z.union([integer(1, 65_535), dnsLabel]).describe("Its number or its name."),
  scheme: choice(["http", "https"]).optional().describe("Default: http."),
  path: text(256)
    .regex(/^\/[^?#]*$/, "must start with a slash, and have no ? or # part")
    .optional(),
}).describe("In place of url: a Service of each Release's own cluster, reached through its API server.");

function checkAddress(
  { url, service, auth, headers }: Partial<Record<"url" | "service" | "auth" | "headers", unknown>>,
  context: z.RefinementCtx,
): void {
  const refuse = (field: string, message: string): void => context.addIssue({ code: "custom", path: [field], message });
  if (!url && !service) refuse("url", "is required");
  if (url && service) refuse("url", "cannot stand beside service; remove one");
  if (service && (auth || headers))
    refuse(auth ? "auth" : "headers", "cannot be sent through the API server; remove it, or give a url");
}

const prometheus = fields({
  url: baseUrl.optional().describe("The part before /api/v1/query."),
  service: service.optional(),
  auth: oneOf({ ...schemes, sigv4 }).optional(),
  headers: headers.optional(),
}).superRefine(checkAddress);

const cloudwatch = fields({ region, offset: offset("3m") });

const cloudwatchAlarms = fields({ region });

const datadog = fields({
  url: baseUrl.optional().describe("Your site's API. Default: https://api.datadoghq.com."),
  apiKey: secretRef,
  applicationKey: secretRef,
  offset: offset("1m"),
});

const newRelic = fields({
  url: baseUrl.optional().describe("Default: https://api.newrelic.com. For the EU, https://api.eu.newrelic.com."),
  accountId: integer(1, 2 ** 31 - 1),
  apiKey: secretRef.describe("A user key."),
  offset: offset("1m"),
});

const web = fields({
  url: baseUrl.optional().describe("Queries reach only what is under this URL."),
  service: service.optional(),
  auth: oneOf(schemes).optional(),
  headers: headers.optional(),
}).superRefine(checkAddress);

export const provider = oneOf({ prometheus, cloudwatch, cloudwatchAlarms, datadog, newRelic, web });

export type ServiceAddress = z.infer<typeof service>;
export type NewRelicConfig = z.infer<typeof newRelic>;
export type ProviderConfig = z.infer<typeof provider>;
export type PrometheusConfig = z.infer<typeof prometheus>;
export type CloudWatchConfig = z.infer<typeof cloudwatch>;
export type CloudWatchAlarmsConfig = z.infer<typeof cloudwatchAlarms>;
export type DatadogConfig = z.infer<typeof datadog>;
export type WebConfig = z.infer<typeof web>;
