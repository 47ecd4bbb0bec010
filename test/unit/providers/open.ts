import { expect, onTestFinished } from "vitest";
import { secretReader } from "../../../shared/adapters/aws/secrets.ts";
import { openProvider } from "../../../shared/adapters/providers/index.ts";
import type { Provider } from "../../../shared/adapters/providers/provider.ts";
import { provider } from "../../../shared/contract/config/providers.ts";
import { parse } from "../../../shared/contract/parse.ts";
import type { WebStandIn } from "../../stand-ins/web.ts";

export const NOON = Date.parse("2026-01-01T12:00:00Z");
export const WINDOW = { from: NOON - 60_000, to: NOON };
export const AWS_KEYS = { accessKeyId: "AKIDTEST", secretAccessKey: "dummy", sessionToken: "dummy/session+token" };

export function open(config: unknown, env: NodeJS.ProcessEnv = {}): Promise<Provider> {
  const aws = { region: "eu-west-1", credentials: async () => AWS_KEYS };
  return openProvider(parse(provider, config), { readSecret: secretReader(env, Date.now), aws });
}

export async function forThisTest(starting: Promise<WebStandIn>): Promise<WebStandIn> {
  const server = await starting;
  onTestFinished(server.stop);
  return server;
}

export const value = (number: number) => ({ kind: "value", value: number });
export const noData = (why: string) => ({ kind: "noData", why: expect.stringContaining(why) });
export const error = (why: string) => ({ kind: "error", why: expect.stringContaining(why) });
