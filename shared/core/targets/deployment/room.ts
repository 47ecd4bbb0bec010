// What `plan` can foresee of a canary's pods finding no room.

import type { Claim, Templates } from "../../../contract/release-status.ts";
import { quantity } from "../../kubernetes/neighbours.ts";
import { type Container, HASH_LABEL, nameOf, type PodTemplate } from "../../kubernetes/objects.ts";
import { matchesSelector } from "../../kubernetes/selectors.ts";
import type { Room } from "../../model/preflight.ts";

/** What one pod takes of a quota's resource: its containers and sidecars together, or its largest init container. */
function costOf({ spec }: PodTemplate, resource: string): number {
  if (resource === "pods" || resource === "count/pods") return 1;
  const [, kind = "requests", name = ""] = /^(?:(requests|limits)\.)?(.*)$/.exec(resource) ?? [];
  // A limit with no request is the request too.
  const cost = ({ resources }: Container): number =>
    quantity((kind === "requests" ? resources?.requests?.[name] : undefined) ?? resources?.limits?.[name]);
  const { containers, initContainers = [] } = spec;
  const running = [...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy === "Always")];
  return Math.max(
    running.reduce((sum, each) => sum + cost(each), 0),
    ...initContainers.map(cost),
  );
}

function quotaWarnings(next: PodTemplate, sizes: readonly number[], handOver: boolean, { quotas }: Room): string[] {
  // A quota with scopes may not apply to these pods.
  const limits = quotas
    .filter(({ spec }) => !spec.scopeSelector && (spec.scopes ?? []).every((scope) => scope === "NotTerminating"))
    .flatMap((quota) =>
      Object.entries(quota.status?.hard ?? {}).map(([resource, hard]) => {
        const cost = costOf(next, resource);
        const free = quantity(hard) - quantity(quota.status?.used?.[resource]);
        const fits = cost === 0 ? Number.POSITIVE_INFINITY : Math.max(0, Math.floor(free / cost + 1e-9));
        return { quota, resource, fits };
      }),
    );
  const [tightest] = limits.sort((a, b) => a.fits - b.fits);
  if (!tightest) return [];
  const { quota, resource, fits } = tightest;
  const leaves = `${resource} of ${nameOf(quota)} leaves room for ${fits}`;
  const step = sizes.findIndex((pods) => pods > fits);
  if (step >= 0)
    return [
      `Step ${step + 1} cannot fit: it needs ${sizes[step]} more pods, and ${leaves}. Raise the quota, or take a smaller step.`,
    ];
  return !handOver && sizes.at(-1) === fits
    ? [`The promotion may stall: it starts pods beside the canary's ${fits}, and ${leaves}. Raise the quota.`]
    : [];
}

function placementWarnings({ metadata, spec }: PodTemplate, stable: PodTemplate, { volumeClaims }: Room): string[] {
  const ports = spec.containers.flatMap((each) => each.ports ?? []);
  const port = ports.map(({ hostPort, containerPort }) => (spec.hostNetwork ? containerPort : hostPort)).find(Boolean);
  const apart = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.find(
    ({ labelSelector, matchLabelKeys }) =>
      labelSelector &&
      !matchLabelKeys?.includes(HASH_LABEL) &&
      [metadata, stable.metadata].some((each) => matchesSelector(labelSelector, each?.labels)),
  );
  const mounted = (spec.volumes ?? []).map(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName);
  const volumes = volumeClaims
    .filter((claim) => mounted.includes(claim.metadata.name))
    .flatMap((claim) => {
      const modes = claim.spec.accessModes ?? [];
      if (modes.some((mode) => mode.endsWith("Many"))) return [];
      const limit = modes.includes("ReadWriteOncePod")
        ? "cannot start beside stable's"
        : "can start only on stable's node";
      return [`${nameOf(claim)} is ${modes.join(", ")}, so a canary pod ${limit}.`];
    });
  return [
    port && `The pods take port ${port} of their node, so each canary pod needs a node that has none of them.`,
    apart &&
      `The pods have a required anti-affinity, so each canary pod needs a ${apart.topologyKey} that has none of them.`,
    ...volumes,
  ].filter((each) => typeof each === "string");
}

/** `sizes` are the canary's, step by step. */
export function roomWarnings(
  templates: Templates,
  { handOver = false }: Claim,
  sizes: readonly number[],
  room: Room,
): string[] {
  const { stable, next } = templates as Record<"stable" | "next", PodTemplate>;
  return sizes.some(Boolean)
    ? [...quotaWarnings(next, sizes, handOver, room), ...placementWarnings(next, stable, room)]
    : [];
}
