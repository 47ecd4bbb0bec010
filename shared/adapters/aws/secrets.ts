import type { SecretRef } from "../../contract/config/secret.ts";
import { MINUTE } from "../../contract/duration.ts";
import { tryParseJson } from "../../contract/json.ts";
import { sdkSettings } from "./access.ts";

/** Rejects with a message that names the secret and never quotes it. */
export type ReadSecret = (ref: SecretRef) => Promise<string>;

const CACHE_TIME = 5 * MINUTE;
const TIMEOUT_MS = 5000;

/** Caches briefly, so that a rotated secret is picked up without a deploy. */
export function secretReader(env: NodeJS.ProcessEnv, now: () => number): ReadSecret {
  const cache = new Map<string, { value: string; until: number }>();
  return async ({ env: variable, secretsManager }) => {
    if (!secretsManager)
      return env[variable ?? ""] || Promise.reject(new Error(`the environment variable ${variable} is not set`));
    const { id, key } = secretsManager;
    let entry = cache.get(id);
    if (!entry || entry.until <= now()) {
      entry = { value: await fetchSecret(id), until: now() + CACHE_TIME };
      cache.set(id, entry);
    }
    return key === undefined ? entry.value : fieldOf(entry.value, id, key);
  };
}

async function fetchSecret(id: string): Promise<string> {
  const { SecretsManagerClient, GetSecretValueCommand } = await import("@aws-sdk/client-secrets-manager");
  const client = new SecretsManagerClient({
    ...sdkSettings(),
    region: id.startsWith("arn:") ? id.split(":")[3] : undefined,
  });
  try {
    const reply = await client.send(new GetSecretValueCommand({ SecretId: id }), {
      abortSignal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return reply.SecretString ?? Buffer.from(reply.SecretBinary ?? []).toString();
  } catch (error) {
    // Only the error's name: one from decoding the reply could quote it.
    throw new Error(`could not read the secret ${id} (${(error as Error).name})`);
  } finally {
    client.destroy();
  }
}

function fieldOf(secret: string, id: string, key: string): string {
  const value = (tryParseJson(secret) as Record<string, unknown> | undefined)?.[key];
  if (typeof value === "string") return value;
  throw new Error(`the secret ${id} is not a JSON object with a text field "${key}"`);
}
