import { unescape as percentDecode } from "node:querystring";
import type { WebConfig } from "../../contract/config/providers.ts";
import { number } from "../../contract/fields.ts";
import type { Reading } from "../../contract/reading.ts";
import { type HttpReply, send, under } from "../http/client.ts";
import type { Exchange } from "../http/exchange.ts";
import { headersFor } from "../http/headers.ts";
import { failed, measured, noData, type ProviderAccess, type ProviderDriver, resultOf } from "./provider.ts";
import { getThroughProxy } from "./service-proxy.ts";

const QUERY = /^([^?#]*)([^#]*)#?(.*?)(?: == "([^"]*)")?$/s;

/** A query is `path?search#/json/pointer == "text"`, and each of its parts may be left out. */
export function webProvider(config: WebConfig, access: ProviderAccess): ProviderDriver {
  return {
    escape: encodeURIComponent,
    async read(query, _window, call) {
      const [, path = "", search = "", pointer = "", expected] = QUERY.exec(query.trim()) ?? [];
      if (!/^(\/|$)/.test(pointer))
        return failed("the JSON pointer must start with a slash, as in health#/errors/rate");
      if (mayLeave(path)) return failed("the query must be a path under the provider's url, with no host and no ..");
      const { service } = config;
      const reply = await (service
        ? getThroughProxy(access, service, path, new URLSearchParams(search))
        : get(config, path, search, call));
      return reply.status === 204
        ? noData("the reply is empty")
        : interpret(pointAt(resultOf(reply), pointer), pointer, expected);
    },
  };
}

async function get(
  { url: base = "", ...config }: WebConfig,
  path: string,
  search: string,
  call: Exchange,
): Promise<HttpReply> {
  const url = path ? under(base, path.replace(/^\//, "") + search) : new URL(base + search);
  const headers = { accept: "application/json", ...(await headersFor(config, call)) };
  return send({ method: "GET", url, headers }, call.signal);
}

/** Proxies and servers decode paths each in their own way, so whatever any of them could read as `..` is refused. */
function mayLeave(path: string): boolean {
  const decoded = percentDecode(percentDecode(path));
  const climbs = decoded.split(/[/\\]/).some((segment) => /^\.\.\s*(;|$)/.test(segment));
  return climbs || /^([a-z]+:)?\/\//i.test(path) || /\p{Cc}|%(2e|2f|5c|25)/iu.test(decoded);
}

/** RFC 6901, in its form for URL fragments. */
function pointAt(document: unknown, pointer: string): unknown {
  let value = document;
  for (const token of pointer.split("/").slice(1)) {
    const key = percentDecode(token).replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

/** Never quotes the value: a Release could otherwise read any text that the provider's credentials can. */
function interpret(value: unknown, pointer: string, expected?: string): Reading {
  if (value === undefined || value === null) return noData(`the reply has nothing at #${pointer}`);
  if (expected !== undefined) return measured(Number(value === percentDecode(expected)));
  if (typeof value === "boolean" || typeof value === "number") return measured(Number(value));
  if (typeof value === "string" && /^[-+]?(NaN|Inf(inity)?)$/.test(value)) return noData(`#${pointer} is not finite`);
  const { data: quoted } = number.safeParse(value);
  return quoted === undefined ? failed(`#${pointer} is not a number or a boolean; point at one`) : measured(quoted);
}
