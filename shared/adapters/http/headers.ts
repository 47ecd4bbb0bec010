import type { HeadersConfig } from "../../contract/config/endpoint.ts";
import type { WebConfig } from "../../contract/config/providers.ts";
import type { Exchange } from "./exchange.ts";

interface Configured {
  readonly headers?: HeadersConfig;
  readonly auth?: WebConfig["auth"];
}

/** The headers that the config asks for. Names are in lower case, so that spreading over them replaces them. */
export async function headersFor({ headers = {}, auth }: Configured, call: Exchange): Promise<Record<string, string>> {
  const resolved: Record<string, string> = { "user-agent": "baton" };
  for (const [name, value] of Object.entries(headers)) {
    resolved[name.toLowerCase()] = typeof value === "string" ? value : await call.secret(value);
  }
  if (auth?.bearer) resolved.authorization = `Bearer ${await call.secret(auth.bearer)}`;
  if (auth?.basic) {
    const pair = `${auth.basic.username}:${await call.secret(auth.basic.password)}`;
    resolved.authorization = `Basic ${call.conceal(Buffer.from(pair).toString("base64"))}`;
  }
  return resolved;
}
