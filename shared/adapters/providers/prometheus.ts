import * as z from "zod";
import type { PrometheusConfig } from "../../contract/config/providers.ts";
import type { Reading } from "../../contract/reading.ts";
import type { AwsAccess } from "../aws/access.ts";
import { sendSigned } from "../http/aws.ts";
import { type HttpReply, send, under } from "../http/client.ts";
import { type Exchange, TIMEOUT_MS } from "../http/exchange.ts";
import { headersFor } from "../http/headers.ts";
import { describeRefusal } from "../http/reply.ts";
import {
  failed,
  measured,
  noData,
  onlySeries,
  type ProviderAccess,
  type ProviderDriver,
  resultOf,
} from "./provider.ts";
import { getThroughProxy } from "./service-proxy.ts";

const QUERY_PATH = "api/v1/query";

const sample = z.tuple([z.number(), z.string()]);

const success = z.object({
  status: z.literal("success"),
  warnings: z.array(z.string()).nullish(),
  // VictoriaMetrics says this in place of a warning.
  isPartial: z.boolean().optional(),
  data: z.discriminatedUnion("resultType", [
    z.object({ resultType: z.literal("scalar"), result: sample }),
    z.object({ resultType: z.literal("vector"), result: z.array(z.object({ value: sample.optional() })) }),
    z.object({ resultType: z.enum(["matrix", "string"]) }),
  ]),
});

export function prometheusProvider(config: PrometheusConfig, access: ProviderAccess): ProviderDriver {
  return {
    escape: escapeString,
    async read(query, { to }, call) {
      const form = new URLSearchParams({ query, time: String(to / 1000), timeout: `${TIMEOUT_MS / 1000}s` });
      const { service } = config;
      return interpret(
        await (service ? getThroughProxy(access, service, QUERY_PATH, form) : post(form, config, access.aws, call)),
      );
    },
  };
}

/** Quotes become hex escapes, which mean the same between single and double quotes. */
function escapeString(value: string): string {
  return value.replace(/[\\"'`\n\r]/g, (char) => (char === "\\" ? "\\\\" : `\\x${Buffer.from(char).toString("hex")}`));
}

async function post(
  form: URLSearchParams,
  config: PrometheusConfig,
  aws: AwsAccess,
  call: Exchange,
): Promise<HttpReply> {
  const headers = { ...(await headersFor(config, call)), "content-type": "application/x-www-form-urlencoded" };
  const request = { method: "POST", url: under(config.url ?? "", QUERY_PATH), headers, body: String(form) };
  if (!config.auth?.sigv4) return send(request, call.signal);
  const { signed } = await import("../http/sigv4.ts");
  return sendSigned(await signed(request, { ...aws, ...config.auth.sigv4, service: "aps" }), call);
}

function interpret(reply: HttpReply): Reading {
  const { data: answer } = success.safeParse(resultOf(reply));
  if (!answer) return failed(`${describeRefusal(reply)}, which is not a Prometheus result; check the provider's url`);
  const { data, isPartial } = answer;
  // Thanos and some versions of Prometheus put harmless notes among the warnings.
  const warnings = answer.warnings?.filter((warning) => !warning.startsWith("PromQL info:"));
  if (warnings?.length) return noData(`the result may be incomplete: ${warnings.join("; ")}`);
  if (isPartial) return noData("the server marked the result as partial");
  switch (data.resultType) {
    case "scalar":
      return numberOf(data.result);
    case "vector":
      return onlySeries(data.result, ({ value }) =>
        value ? numberOf(value) : failed("the query gives a histogram; use histogram_quantile() or the like"),
      );
    default:
      return failed(`the query gives a ${data.resultType}, not a number; use a function such as rate()`);
  }
}

function numberOf([, value]: z.infer<typeof sample>): Reading {
  return measured(Number.parseFloat(value.replace("Inf", "Infinity")));
}
