import { SECOND } from "../../../contract/duration.ts";
import { isReady } from "../../kubernetes/diagnosis.ts";
import { isDeleting, nameOf, type Pod, type PodTemplate } from "../../kubernetes/objects.ts";
import { instant } from "../../kubernetes/time.ts";
import { podCount } from "../../kubernetes/workloads.ts";
import {
  admit,
  isAvailable,
  nextInLine,
  revisionWait,
  unavailableWait,
  unreadyFirst,
} from "../in-place/disruptions.ts";
import { ON_DELETE } from "../in-place/strategy.ts";
import {
  type Goal,
  type InPlaceTarget,
  living,
  type Move,
  runs,
  type UpdateStrategy,
  type Workload,
} from "../in-place/workload.ts";

export interface DaemonSet extends InPlaceTarget {
  readonly status?: {
    readonly observedGeneration?: number;
    readonly desiredNumberScheduled?: number;
    readonly currentNumberScheduled?: number;
    readonly updatedNumberScheduled?: number;
    readonly numberUnavailable?: number;
  };
}

/** The pod of a node that has gone stays for a while, and counts until it goes too. */
export function sizeOf({ status }: DaemonSet, pods: readonly Pod[]): number {
  return Math.max(
    status?.desiredNumberScheduled ?? 0,
    new Set(pods.map(({ spec, metadata }) => spec.nodeName ?? metadata.name)).size,
  );
}

export function maxUnavailable({ strategy }: Workload, size: number): number {
  const count = podCount(strategy.rollingUpdate?.maxUnavailable ?? 1, size, Math.ceil);
  return strategy.type === ON_DELETE ? Math.max(1, count) : count;
}

export function onDelete({ target }: Workload): UpdateStrategy {
  return { ...target.spec.updateStrategy, type: ON_DELETE };
}

/** How long after its grace period a pod may take to go. */
const STOP_MARGIN = 30 * SECOND;

/** Kubernetes marks the pods of a node that does not answer as not ready, and their containers keep their last word. */
function seemsUnreachable(pod: Pod): boolean {
  const { containerStatuses = [] } = pod.status ?? {};
  return !isReady(pod) && containerStatuses.length > 0 && containerStatuses.every(({ ready }) => ready);
}

function byNode(a: Pod, b: Pod): number {
  const key = ({ spec, metadata }: Pod): string => `${spec.nodeName ?? ""} ${metadata.name}`;
  return key(a) < key(b) ? -1 : 1;
}

/** Gives the target this template, and removes as many of the candidates as may go. */
function replace(
  workload: Workload<DaemonSet>,
  template: PodTemplate,
  candidates: readonly Pod[],
  most?: number,
): Move {
  const { target, pods } = workload;
  const size = sizeOf(target, pods);
  const move = { template, updateStrategy: onDelete(workload), removals: [] };
  if (candidates.length === 0) return move;
  // Only the controller knows of a node with no pod while another pod outlives its node.
  const unseen = Math.max(
    0,
    (target.status?.numberUnavailable ?? 0) - (size - pods.filter((pod) => isAvailable(workload, pod)).length),
  );
  const limits = {
    members: pods,
    size,
    maxUnavailable: maxUnavailable(workload, size) - unseen,
    most,
    isExpendable: () => true,
  };
  const { pods: removals, obstacle } = admit(workload, limits, candidates);
  const lagging = {
    why: `Waiting for ${nameOf(target)} to count all of its pods as available.`,
    on: "target",
  } as const;
  return { ...move, removals, wait: obstacle && unseen > 0 ? lagging : (obstacle ?? nextInLine(candidates)) };
}

/** Any pod that is missing will come back new, so it is the old ones that are counted. */
export function advance(workload: Workload<DaemonSet>, { next, pods: wanted, most }: Goal): Move {
  const { target, pods, stable } = workload;
  // A new node gets the template at once, so the target does not have it before a step asks for a pod.
  if (wanted === 0) return replace(workload, target.spec.template, []);
  // Until the new revision is known, its pods cannot be told from those of a stuck rollout.
  if (next.hashes.length === 0) return { ...replace(workload, next.template, []), wait: revisionWait(target) };
  const old = living(pods)
    .filter((pod) => !runs(next, pod))
    .sort(byNode);
  const ordered = unreadyFirst(old.toSorted((a, b) => Number(runs(stable, a)) - Number(runs(stable, b)))).sort(
    (a, b) => Number(seemsUnreachable(a)) - Number(seemsUnreachable(b)),
  );
  // A pod that does not stop, as on a node that is down, is not about to come back new.
  const lingering = pods.filter(
    (pod) => isDeleting(pod) && workload.now >= instant(pod.metadata.deletionTimestamp) + STOP_MARGIN,
  );
  const staying = wanted === "all" ? 0 : sizeOf(target, pods) - wanted;
  // A pod that a stuck rollout has left goes whatever the weight is, as it would use up maxUnavailable.
  const stuck = old.filter((pod) => !runs(stable, pod) && !isReady(pod)).length;
  return replace(
    workload,
    next.template,
    ordered.slice(0, Math.max(stuck, old.length + lingering.length - staying)),
    most,
  );
}

export function retreat(workload: Workload<DaemonSet>): Move {
  const { pods, stable } = workload;
  const others = pods.filter((pod) => !runs(stable, pod));
  const move = replace(workload, stable.template, unreadyFirst(living(others).sort(byNode)));
  return {
    ...move,
    returning: true,
    wait: move.wait ?? (others.length > 0 ? unavailableWait(workload, others) : undefined),
  };
}
