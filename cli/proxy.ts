// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, read as kubectl reads them.

import { BlockList, isIP } from "node:net";
import { type AgentInternals, useTunnels } from "../shared/adapters/http/agents.ts";
import { BadInput } from "../shared/contract/problems.ts";

type Scheme = "http" | "https";

const ALWAYS_DIRECT = "localhost,127.0.0.0/8,::1";

/** Sends this process's calls to clusters, AWS, providers, hooks and sinks through the proxies that `env` names. */
export async function useProxies(env: NodeJS.ProcessEnv): Promise<void> {
  if (!setting(env, "HTTPS_PROXY") && !setting(env, "HTTP_PROXY")) return;
  const [{ HttpsProxyAgent }, undici] = await Promise.all([import("hpagent"), import("undici")]);
  useTunnels((host, port) => {
    const proxy = proxyFor(env, "https", host, port);
    return proxy && (new HttpsProxyAgent({ proxy, keepAlive: true }) as unknown as AgentInternals);
  });
  const factory = (origin: string | URL, options: object) => {
    const { protocol, hostname, port } = new URL(origin);
    const scheme = protocol === "http:" ? "http" : "https";
    const proxy = proxyFor(env, scheme, hostname, Number(port) || (scheme === "http" ? 80 : 443));
    // Most proxies allow CONNECT to port 443 only, and expect plain HTTP to be handed to them as it is.
    return proxy ? new undici.ProxyAgent({ uri: proxy.href, proxyTunnel: false }) : new undici.Pool(origin, options);
  };
  undici.setGlobalDispatcher(new undici.Agent({ factory }));
}

export function proxyFor(env: NodeJS.ProcessEnv, scheme: Scheme, host: string, port: number): URL | undefined {
  const name = `${scheme.toUpperCase()}_PROXY`;
  const address = setting(env, name);
  const exceptions = `${ALWAYS_DIRECT},${setting(env, "NO_PROXY")}`.toLowerCase().split(",");
  const bare = host.toLowerCase().replace(/^\[|\]$/g, "");
  if (!address || exceptions.some((entry) => covers(entry.trim(), bare, port))) return undefined;
  const url = address.includes("://") ? address : `http://${address}`;
  // The URL is not quoted, as it may hold a password.
  if (!/^https?:/.test(url) || !URL.canParse(url))
    throw new BadInput(`${name} must be an http:// or https:// URL; correct it, or add ${bare} to NO_PROXY`);
  return new URL(url);
}

function setting(env: NodeJS.ProcessEnv, name: string): string {
  return env[name] || env[name.toLowerCase()] || "";
}

/** `example.com` covers itself and its subdomains, and `.example.com` only those. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === "*") return true;
  const [, bracketed, name = bracketed, onlyPort] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  const pattern = (name ?? entry).replace(/^\*\./, ".");
  if (isIP(host)) return isInRange(host, pattern);
  return pattern.startsWith(".") ? host.endsWith(pattern) : pattern !== "" && `.${host}`.endsWith(`.${pattern}`);
}

function isInRange(address: string, range: string): boolean {
  const [network = "", bits] = range.split("/");
  const [family, width] = isIP(network) === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
  if (isIP(network) !== isIP(address) || !/^\d+$/.test(bits ?? "0") || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits ?? width), family);
  return list.check(address, family);
}
