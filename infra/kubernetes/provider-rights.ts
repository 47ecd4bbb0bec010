import { proxyName } from "../../shared/adapters/providers/service-proxy.ts";
import type { ServiceAddress } from "../../shared/contract/config/providers.ts";
import type { Config } from "../../shared/contract/config.ts";
import { rule } from "../../shared/core/kubernetes/rbac.ts";
import { type Manifest, manifest } from "./manifest.ts";
import { binding } from "./rbac.ts";

export const PROVIDER_ROLE = "baton-providers";

/** In each namespace that has a provider's Service: the right to send a GET to that one port, through the API server. */
export function providerRights(config: Config, group: string): Manifest[] {
  const services = providerServices(config);
  return [...new Set(services.map(({ namespace }) => namespace))].flatMap((namespace) => {
    const resourceNames = [...new Set(services.filter((each) => each.namespace === namespace).map(proxyName))];
    const rules = [{ ...rule("", "services/proxy", "get"), resourceNames }];
    return [
      manifest("Role", { name: PROVIDER_ROLE, namespace }, { rules }),
      binding(group, "Role", PROVIDER_ROLE, namespace),
    ];
  });
}

export function providerServices({ providers = {} }: Config): ServiceAddress[] {
  return Object.values(providers).flatMap(({ prometheus, web }) => (prometheus ?? web)?.service ?? []);
}
