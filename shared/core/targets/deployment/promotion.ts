import { badField } from "../../../contract/problems.ts";
import { canaryHash, DEPLOYMENT_LENGTH } from "../../kubernetes/names.ts";
import {
  type Deployment,
  type KubeObject,
  nameOf,
  type PodTemplate,
  type ReplicaSet,
} from "../../kubernetes/objects.ts";
import { same } from "../../kubernetes/values.ts";
import { metricsOf, queryTextsOf } from "../../model/analyses.ts";
import type { Preflight, Proposal, ValidClaim } from "../../model/preflight.ts";
import type { Route } from "../../model/router.ts";
import { stepsOf } from "../../model/steps.ts";
import { replicaSetFor } from "./hand-over.ts";
import { stampsOf, templateOf } from "./templates.ts";

/** Linkerd writes the name of a pod's Deployment into it, for good. */
const LINKERD_WORKLOAD = "linkerd.io/proxy-deployment";

/** Why a hand-over cannot work, as far as the spec, the target and the router tell. */
function obstacle({ spec }: Proposal, target: Deployment, routes: readonly Route[]): string | undefined {
  if (spec.canaryMetadata) return "canaryMetadata gives the canary another pod template than the target's";
  if (target.spec.strategy?.type === "Recreate") return `${nameOf(target)} uses the Recreate strategy`;
  if (stampsOf(target).length > 0) return "admission stamps the pod template anew at every write";
  if (target.metadata.name.length > DEPLOYMENT_LENGTH)
    return `the target's name is over ${DEPLOYMENT_LENGTH} characters, so the canary's pod names would be stable's`;
  const queries = metricsOf(spec).flatMap(queryTextsOf);
  if (queries.some((query) => /-canary|\.workload\s*\}\}/.test(query)))
    return "a query finds a side by its Deployment's name, where {{canary.pods}} or {{canary.hash}} would do";
  return routes.map(({ router, object }) => router.handOverProblem?.(object)).find(Boolean);
}

/** A ReplicaSet like the canary's. A dry run of it shows whether Baton may make one, and what admission does to it. */
export function trialRevision(
  proposal: Proposal,
  changed: Deployment,
  routes: readonly Route[],
): KubeObject | undefined {
  const { metadata, spec } = proposal;
  if (spec.promotion === "rolling" || stepsOf(spec).length === 0 || obstacle(proposal, changed, routes))
    return undefined;
  const hash = canaryHash(metadata.uid, 0);
  return replicaSetFor(changed, `${changed.metadata.name}-${hash}`, hash);
}

function clusterObstacle(next: PodTemplate, { trial, servicePods }: Preflight): string | undefined {
  if (typeof trial !== "object")
    return `the cluster refuses a ReplicaSet from Baton (${trial}); if a right is missing, run baton install`;
  if (!same(templateOf(trial as ReplicaSet, trial), next)) return "admission changes the pod template of a ReplicaSet";
  const pods = Object.values(servicePods).flat();
  return pods.some(({ metadata }) => metadata.labels?.[LINKERD_WORKLOAD])
    ? "Linkerd would go on counting the pods as the canary's"
    : undefined;
}

/** Chooses how the Release promotes. Throws BadInput if it asks for a hand-over that cannot work. */
export function withPromotion(
  valid: ValidClaim,
  proposal: Proposal,
  preflight: Preflight,
  attempt: number,
): ValidClaim {
  const { promotion } = proposal.spec;
  if (promotion === "rolling") return valid;
  const target = preflight.target as Deployment;
  const problem =
    obstacle(proposal, target, preflight.routes) ?? clusterObstacle(valid.templates.next as PodTemplate, preflight);
  if (problem && promotion) throw badField("spec.promotion", `handOver cannot work, as ${problem}; use rolling`);
  if (problem) return { ...valid, rollsBecause: problem };
  const hash = canaryHash(proposal.metadata.uid, attempt);
  const canary = { handOver: true, canaryHash: hash, canaryReplicaSet: `${target.metadata.name}-${hash}` };
  return { ...valid, claim: { ...valid.claim, ...canary } };
}
