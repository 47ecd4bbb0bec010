// The second Ingress, by which ingress-nginx gives a canary a part of the first one's requests.
import type { Labels } from "../../../core/kubernetes/objects.ts";
import { copiedLabels, unclaimed } from "../../../core/kubernetes/services.ts";
import { digest, pick } from "../../../core/kubernetes/values.ts";
import type { RouteCopy, Split } from "../../../core/model/router.ts";
import type { Ingress } from "../ingress.ts";
import { PREFIX, repointed, rulesTo } from "./ingress.ts";

const MAX_NAME = 253;

export const canaryIngress: RouteCopy = {
  name(ingress, { canary }) {
    const plain = canary === `${ingress}-canary` ? canary : `${ingress}-${canary}`;
    return plain.length <= MAX_NAME ? plain : `${canary}-${digest(ingress)}`;
  },
  of(original: Ingress, backends, split, existing?: Ingress) {
    const rules = repointed(rulesTo(original, backends.stable), backends.stable, backends.canary);
    if (rules.length === 0 && !existing) return undefined;
    const { apiVersion, kind, metadata, spec } = original;
    const isSetting = (key: string): boolean => key.startsWith(PREFIX);
    // Every annotation is kept, in case a controller takes the copy for an Ingress of its own and lets anyone in.
    const annotations = {
      ...unclaimed(metadata.annotations),
      ...pick(existing?.metadata.annotations, (key) => !isSetting(key)),
      ...settingsFor(split),
    };
    const own = {
      name: canaryIngress.name(metadata.name, backends),
      namespace: metadata.namespace,
      labels: copiedLabels(metadata.labels),
    };
    const ingressClassName = spec?.ingressClassName ?? existing?.spec?.ingressClassName;
    return {
      ...{ apiVersion, kind, ...existing },
      metadata: { ...own, ...existing?.metadata, annotations },
      spec: rules.length > 0 ? { ingressClassName, tls: spec?.tls, rules } : existing?.spec,
    };
  },
};

function settingsFor({ weight, matches, withdrawn }: Split): Labels {
  const header = matches.find((match) => match.header)?.header;
  const settings = {
    canary: "true",
    "canary-weight": String(weight),
    "canary-by-header": header?.name,
    "canary-by-header-value": header?.value,
    "canary-by-cookie": matches.find((match) => match.cookie)?.cookie?.name,
    // Otherwise a session cookie keeps its user on the canary at any weight.
    "affinity-canary-behavior": weight === 0 || withdrawn ? "legacy" : undefined,
  };
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) => (value ? [[PREFIX + name, value]] : [])),
  );
}
