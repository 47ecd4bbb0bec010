import type { Instant } from "../../core/kubernetes/time.ts";
import { renewable } from "../aws/renewable.ts";
import type { ReadSecret } from "../aws/secrets.ts";
import { type Endpoint, httpTransport, type Transport } from "../kube/transport.ts";

/** Follows a rotated secret as soon as `readSecret` does, and keeps its connections for as long as it is the same. */
export function secretTransport(id: string, readSecret: ReadSecret, now: () => Instant): Transport {
  let known: { kubeconfig: string; endpoint: Endpoint } | undefined;
  const endpoints = renewable(async () => {
    const kubeconfig = await readSecret({ secretsManager: { id } });
    if (known?.kubeconfig !== kubeconfig) {
      const { endpointOf } = await import("./stored-kubeconfig.ts");
      known = { kubeconfig, endpoint: endpointOf(kubeconfig, id) };
    }
    return { value: known.endpoint, until: now() };
  }, now);
  return httpTransport(endpoints.get);
}
