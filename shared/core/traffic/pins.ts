import { hasEndpoints, readyEndpoints, serviceNamed } from "../kubernetes/endpoints.ts";
import { nameOf, type Service } from "../kubernetes/objects.ts";
import { pinned, pinOf } from "../kubernetes/selectors.ts";
import type { WaitReason } from "../model/decision.ts";
import type { DesiredState, Pin } from "../model/desired-state.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, hashLabelOf, type Release } from "../model/release.ts";
import { isRouted } from "../model/settings.ts";
import type { Exposure } from "../model/steps.ts";
import { type Edit, markedEdit, markOf } from "../ownership/edits.ts";
import { areSubsetsPinned } from "./subsets.ts";

function pinOn(release: Release, service: Service | undefined): Pin {
  const hash = pinOf(service);
  if (hash === undefined) return "open";
  return hash === claimOf(release).stableHash ? "stable" : "canary";
}

/** Which pods the main Service, or its subsets, select now. */
export function presentPin(release: Release, observed: Observed): Pin {
  const { backends, services } = claimOf(release);
  if (backends?.subsets) return areSubsetsPinned(release, observed) ? "stable" : "open";
  return pinOn(release, serviceNamed(observed, services[0]));
}

/** A Service that is split by subset must go on reaching both versions. */
function staysOpen(release: Release, name: string): boolean {
  const { backends } = claimOf(release);
  return backends?.subsets !== undefined && backends.stable === name;
}

export function pinEdits(release: Release, service: Service | undefined, wanted: DesiredState["pin"]): Edit[] {
  if (!service) return [];
  const { stableHash, canaryHash } = claimOf(release);
  const asked = wanted === "keep" ? pinOn(release, service) : wanted;
  const pin = staysOpen(release, service.metadata.name) ? "open" : asked;
  const hash = { stable: stableHash, canary: canaryHash, open: undefined }[pin];
  return markedEdit(service, pinned(service, hash, hashLabelOf(claimOf(release))), markOf(release, pin));
}

/** Why the Services do not yet send traffic as they are pinned, or undefined once they do. */
export function pinWait(release: Release, observed: Observed, pin: "stable" | "canary"): WaitReason | undefined {
  const canaryPods = new Set(observed.canaryPods?.map(({ metadata }) => metadata.name));
  for (const name of claimOf(release).services.filter((each) => !staysOpen(release, each))) {
    const service = serviceNamed(observed, name);
    const stray = [...readyEndpoints(observed, name)].some((pod) => canaryPods.has(pod) !== (pin === "canary"));
    if (service && (stray || (pin === "canary" && !hasEndpoints(observed, name)))) {
      return { why: `Waiting for the endpoints of ${nameOf(service)} to follow its selector.`, on: "endpoints" };
    }
  }
  return undefined;
}

/** Which pods the user's Service selects at this exposure. */
export function pinFor({ spec }: Release, { weight }: Exposure): Pin {
  if (isRouted(spec)) return "stable";
  if (weight === 100) return "canary";
  return spec.strategy?.blueGreen ? "stable" : "open";
}
