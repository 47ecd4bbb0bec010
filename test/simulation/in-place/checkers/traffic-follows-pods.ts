import { isReady } from "../../../model/kinds.ts";
import { hasLabels } from "../../../model/selectors.ts";
import type { Pod } from "../../../sandbox/objects.ts";
import { CANARY_SERVICE, canaryWeight, NOWHERE, readyPods, routingOf, shareMoved } from "../../checkers/traffic.ts";
import { type Change, newVersionOf } from "../../ledger.ts";
import { hasHttpPort, NAME, versionOf } from "../../scenarios/manifests.ts";
import type { Checker } from "../../simulation.ts";
import { GOVERNING_SERVICE } from "../app.ts";
import type { Doing, Watch } from "./blame.ts";

const OUTSIDE_ACTS = ["pods", "scale", "template", "traffic", "marks", "deletion", "namespace"] as const;

/** Guarantees 2 and 4, for Services and routes. */
export function trafficFollowsPods({ sim, app, blame }: Watch): Checker {
  /** When a pod last began or ceased to serve. */
  let podsChangedAt = 0;

  function onWrite(change: Change, since: number): string | undefined {
    const { object, before, after, entry } = change;
    const { name } = object.metadata;
    if (object.kind === "Service" && app.manifests.has(`Service/${name}`)) {
      if (name === GOVERNING_SERVICE) return "the governing Service was written";
      if (!app.shape.router) return `Service ${name} was written, with no router`;
    }
    const aborted = entry?.release.status?.abortedAt;
    if (aborted && app.holdsSplit(object) && canaryWeight(after) > canaryWeight(before))
      return "the canary's weight rose after the abort";
    if (app.meddledSince(since, ...OUTSIDE_ACTS) || podsChangedAt >= since) return undefined;
    // Exception: an abort returns traffic to stable even if no pod at all is ready, or its Service is gone.
    const lost = app.pods.some(isReady) && app.get("Service", NAME) && shareMoved(change, NOWHERE, "up");
    // Exception: a clean-up from the marks alone restores the route first, and unpins a Service with no pods a write later.
    const cleansUp = !entry?.release.status?.claim && readyPods(app, app.get("Service", NAME)).length === 0;
    if (lost && !cleansUp) return `the share of requests that find no ready pod rose ${lost}`;
    const stable = versionOf(entry?.release.status?.templates?.stable);
    // Exception: with no stable pod ready, the pin has to go.
    if (!entry || !aborted || newVersionOf(entry) === stable || app.readyOn(stable).length === 0) return undefined;
    const rise = shareMoved(change, newVersionOf(entry), "up");
    return rise && `the new version's share rose ${rise} after the abort`;
  }

  /** A Service that gets requests never loses its last pod while other pods could have taken them. */
  function onRemoval(pod: Pod, { by }: Doing): string | undefined {
    // No Service reaches a pod whose port was renamed.
    const serves = (each: Pod): boolean => isReady(each) && hasHttpPort(each.spec);
    if (!app.shape.router || !serves(pod) || !app.pods.some(serves) || app.meddledSince(by.startedAt, ...OUTSIDE_ACTS))
      return undefined;
    const { weights, side } = routingOf(app.route);
    const emptied = [NAME, CANARY_SERVICE].find((name) => {
      const service = app.get("Service", name);
      const fed = name === NAME || side || (weights.get(name) ?? 0) > 0;
      return (
        service && fed && hasLabels(service.spec.selector, pod.metadata.labels) && readyPods(app, service).length === 0
      );
    });
    return emptied && `${pod.metadata.name} was the last ready pod of Service ${emptied}, which still gets requests`;
  }

  return {
    guarantee: "2 traffic follows the pods",
    afterWrite(change) {
      const { object, before, by } = change;
      if (object.kind !== "Pod") return by && onWrite(change, by.startedAt);
      podsChangedAt = sim.time.now;
      const doing = blame.removal(change);
      return doing && onRemoval(before as Pod, doing);
    },
  };
}
