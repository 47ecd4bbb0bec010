import type { HookConfig } from "../../shared/contract/config/hooks.ts";
import type { ProviderConfig, ServiceAddress } from "../../shared/contract/config/providers.ts";
import type { SecretRef } from "../../shared/contract/config/secret.ts";
import type { Config } from "../../shared/contract/config.ts";
import { isHttpUrl } from "../../shared/contract/http-url.ts";
import type { Field } from "./field.ts";

type Secret = (purpose: string) => SecretRef;

/** Header names and their values. A value only tells two servers apart, and is never written out. */
export type Headers = Readonly<Record<string, string>>;

export interface SecretKey {
  readonly name: string;
  readonly key: string;
}

/** Stands for a server that the other tool's controller knows, and the manifests do not name. */
const UNKNOWN_PROMETHEUS = "https://prometheus.invalid";

export function mayHoldCredential(text: string): boolean {
  return /token|secret|passw|pwd|credential|authorization|bearer|signature|api.?key|\b(key|sig|auth)=|:\/\/[^/\s]*@/i.test(
    text,
  );
}

/** The providers and hooks that the policies name. Each credential becomes the name of an environment variable. */
export class Connections {
  readonly #providers = new Map<string, [name: string, ProviderConfig]>();
  readonly #hooks = new Map<string, [name: string, HookConfig]>();

  get config(): Config {
    return {
      ...(this.#providers.size > 0 && { providers: Object.fromEntries(this.#providers.values()) }),
      ...(this.#hooks.size > 0 && { hooks: Object.fromEntries(this.#hooks.values()) }),
    };
  }

  prometheus(field: Field, address: string, headers: Headers = {}): string | undefined {
    if (!address) field.note(`no Prometheus is named; put yours in place of ${UNKNOWN_PROMETHEUS} in the config`);
    return this.server("prometheus", field, address || UNKNOWN_PROMETHEUS, headers);
  }

  server(type: "prometheus" | "web", field: Field, address: string, given: Headers): string | undefined {
    const url = baseUrl(field, address);
    if (!url) return undefined;
    const { username, password } = new URL(address);
    const all = username || password ? { ...given, Authorization: `${username}:${password}` } : given;
    const names = Object.keys(all);
    if (names.length > 0) field.note("headers and logins are not copied; set the variables that the config names");
    const service = names.length === 0 ? serviceAt(new URL(url)) : undefined;
    if (service) field.note("is reached through the API server; run baton install with the config, for the right to");
    else if (/^[^.]+$|\.svc(\.|$)/.test(new URL(url).hostname))
      field.note("only a pod can reach this address; outside the cluster, give the config another");
    return register(this.#providers, type, [url, all], (secret) => {
      const headers = Object.fromEntries(names.map((name) => [name, secret(name)]));
      return { [type]: { ...(service ? { service } : { url }), ...(names.length > 0 && { headers }) } };
    });
  }

  /** A server whose address is in a Secret, which the config's owner has to copy. */
  undisclosed(
    type: "prometheus" | "web",
    field: Field,
    { name, key }: SecretKey,
    headers: Headers,
  ): string | undefined {
    const standIn = `https://${`${key}.${name}`.toLowerCase().replace(/[^a-z0-9.]+/g, "-")}.invalid`;
    field.take();
    field.note(`is the key ${key} of Secret ${name}; put its URL in place of ${standIn} in the config`);
    return this.server(type, field, standIn, headers);
  }

  datadog(field: Field, address: string, account: string): string | undefined {
    const url = address && baseUrl(field, address);
    if (url === undefined) return undefined;
    field.note("Datadog's keys are not copied; set the variables that the config names, and url for another site");
    return register(this.#providers, "datadog", [url, account], (secret) => ({
      datadog: { ...(url && { url }), apiKey: secret("api key"), applicationKey: secret("application key") },
    }));
  }

  /** A webhook's URL is often its own credential, so it is never copied. */
  hook(name: string, url: string): string {
    return register(this.#hooks, name, url, (secret) => ({
      url: secret("url"),
      signingSecret: secret("signing secret"),
    }));
  }
}

function baseUrl(field: Field, address: string): string | undefined {
  const { origin, pathname, search } = URL.canParse(address) ? new URL(address) : new URL("about:blank");
  if (!isHttpUrl(origin) || address.includes("{{")) return field.refuse("is not a fixed http:// or https:// URL");
  if (search || mayHoldCredential(pathname)) {
    return field.refuse("has a query or what may be a credential; give the bare URL, and credentials in the config");
  }
  return origin + pathname.replace(/\/$/, "");
}

/** With no `.svc`, only a port tells `name.namespace` from a domain. */
function serviceAt({ hostname, port, protocol, pathname }: URL): ServiceAddress | undefined {
  const [, name, namespace, suffix] = /^([^.]+)\.([^.]+)(\.svc(?:\.cluster\.local)?)?$/.exec(hostname) ?? [];
  const secure = protocol === "https:";
  if (!name || !namespace || (!suffix && (secure || !port))) return undefined;
  return {
    namespace,
    name,
    port: Number(port) || (secure ? 443 : 80),
    ...(secure && { scheme: "https" }),
    ...(pathname !== "/" && { path: pathname }),
  };
}

function register<Entry>(
  known: Map<string, [string, Entry]>,
  base: string,
  identity: unknown,
  build: (secret: Secret) => Entry,
): string {
  const key = JSON.stringify([base, identity]);
  const [existing] = known.get(key) ?? [];
  if (existing) return existing;
  const stem = base.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const names = new Set([...known.values()].map(([name]) => name));
  let name = stem;
  for (let suffix = 2; names.has(name); suffix++) name = `${stem}-${suffix}`;
  const secret: Secret = (purpose) => ({ env: `BATON_${name}_${purpose}`.toUpperCase().replace(/\W+/g, "_") });
  known.set(key, [name, build(secret)]);
  return name;
}
