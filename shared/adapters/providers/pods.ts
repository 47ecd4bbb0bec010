import { POD_QUERIES, type PodQuery } from "../../contract/pod-queries.ts";
import { messageOf, show } from "../../contract/problems.ts";
import { suggest } from "../../contract/suggest.ts";
import { isReady } from "../../core/kubernetes/diagnosis.ts";
import { type ContainerStatus, isDeleting, type Pod } from "../../core/kubernetes/objects.ts";
import { inTime } from "../http/exchange.ts";
import { failed, measured, noData, type Provider } from "./provider.ts";

const MEASURES: Readonly<Record<PodQuery, (pods: readonly Pod[]) => number>> = {
  restarts: (pods) => pods.flatMap(containersOf).reduce((sum, { restartCount = 0 }) => sum + restartCount, 0),
  oomKills: (pods) => pods.flatMap(containersOf).flatMap(endings).filter(isOomKill).length,
  unready: (pods) => pods.filter((pod) => !isReady(pod)).length,
  readyPercent: (pods) => (100 * pods.filter(isReady).length) / pods.length,
};

/** Reads the pods as they are now, whatever the window. */
export function podsProvider(listPods: () => Promise<readonly Pod[]>): Provider {
  return {
    escape: (value) => value,
    async read(query) {
      const name = POD_QUERIES.find((each) => each === query.trim());
      if (!name) return failed(`${show(query)} is not a query of the pods provider; ${suggest(query, POD_QUERIES)}`);
      try {
        // A pod that is being scaled away turns unready through no fault of its own.
        const pods = (await inTime(listPods)).filter((pod) => !isDeleting(pod));
        return pods.length > 0 ? measured(MEASURES[name](pods)) : noData("there are no pods to measure");
      } catch (error) {
        return failed(`could not list the pods: ${messageOf(error)}`);
      }
    },
  };
}

function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** Kubernetes remembers no more of a container than its current run and the one before. */
function endings({ state, lastState }: ContainerStatus): (string | undefined)[] {
  return [state?.terminated?.reason, lastState?.terminated?.reason];
}

function isOomKill(reason: string | undefined): boolean {
  return reason === "OOMKilled";
}
