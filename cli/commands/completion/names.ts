// The candidates that come from the kubeconfig, the config and the cluster.

import { isFinal } from "../../../shared/core/model/release.ts";
import { shortRef } from "../../../shared/core/targets/index.ts";
import { salvageKubeconfig } from "../../input/kubeconfig.ts";
import { shownPhase } from "../../output/release.ts";
import { viewOr } from "../../output/unreadable.ts";
import { argumentName, isCampaign, type Resource } from "../../resource.ts";
import type { Session } from "../../session.ts";

export interface Candidate {
  readonly value: string;
  readonly description?: string;
}

/** These have nothing to do for what has ended. */
const FOR_ACTIVE = ["pause", "promote", "abort"];

/** These take a target, and no Release. */
const FOR_TARGETS = ["init", "plan", "run", "start"];

export async function subjects(session: Session, command: string): Promise<Candidate[]> {
  const { namespace } = session;
  const inspector = session.inspector();
  const [releases, campaigns] = await Promise.all([
    inspector.releases(namespace),
    inspector.campaigns(namespace).catch(() => []),
  ]);
  const candidatesOf = (object: Resource): Candidate[] => {
    if (FOR_ACTIVE.includes(command) && isFinal(object)) return [];
    const own = { value: argumentName(object), description: shownPhase(object.status) };
    return [
      ...(FOR_TARGETS.includes(command) ? [] : [own]),
      ...(isCampaign(object) ? [] : [{ value: shortRef(object) }]),
    ];
  };
  return [...releases, ...campaigns].flatMap((stored) => viewOr(stored, candidatesOf, () => []));
}

/** Those that have Releases, since whoever may list Releases need not have the right to list namespaces. */
export async function namespaces(session: Session): Promise<Candidate[]> {
  return (await session.inspector().releases()).map(({ metadata }) => ({ value: metadata.namespace }));
}

export async function clusters({ ports }: Session): Promise<Candidate[]> {
  return ports.clusters.all.map((value) => ({ value }));
}

export async function contexts({ options, terminal }: Session): Promise<Candidate[]> {
  const { kubeconfig } = await salvageKubeconfig(options.kubeconfig, terminal.env);
  return kubeconfig.getContexts().map(({ name }) => ({ value: name }));
}
