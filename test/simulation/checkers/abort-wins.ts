import type { Baton } from "../../../shared/contract/release-status.ts";
import { same } from "../../../shared/core/kubernetes/values.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { ROUTE_PLURALS } from "../../fixtures/routes.ts";
import { ENGINE_SKEW } from "../engine/platform.ts";
import { type Change, type Entry, newVersionOf, stands } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { NAME, versionOf } from "../scenarios/manifests.ts";
import type { Checker, Simulation } from "../simulation.ts";
import { canaryGrowth, released } from "./rollouts.ts";
import { CANARY_SERVICE, feedsCanary, routingOf, shareMoved } from "./traffic.ts";

export function abortWins(sim: Simulation): Checker {
  return {
    guarantee: "4 abort wins",
    afterWrite(change) {
      const { entry, by, object } = change;
      if (!entry || !by) return undefined;
      if (object.kind === "Release") {
        return (
          abortIgnored(entry, change.before as StoredRelease | undefined) ??
          abortDelayed(change, sim.time.now) ??
          heldUp(change, entry)
        );
      }
      // Traffic that follows pods which are replaced in place has a checker of its own.
      if (change.app.shape.inPlace) return undefined;
      const { abortedAt, stage, templates } = entry.release.status ?? {};
      if (newVersionOf(entry) === versionOf(templates?.stable)) return undefined;
      if (abortedAt) return raised(change, entry);
      return stage === "promote" ? lowered(change, entry) : undefined;
    },
  };
}

/** A Release that an ABORT has reached goes forward again only on a newer RESUME. */
function abortIgnored(entry: Entry, before: StoredRelease | undefined): string | undefined {
  const { status } = entry.release;
  if (!status) return undefined;
  const retried = status.attempt > (before?.status?.attempt ?? 1);
  if (retried && !entry.arrivals.some(({ request }) => request.action === "RESUME")) return "retried with no RESUME";
  const turned = status.ending !== undefined && status.ending.phase !== "Succeeded";
  return !turned && stands(entry, "ABORT") ? `${status.phase} after an ABORT that no RESUME outranks` : undefined;
}

/** No command makes an abort's next hop later, or voids the message that carries it. */
function abortDelayed({ by, before, after }: Change, now: number): string | undefined {
  const [was, is] = [before, after].map((each) => (each as StoredRelease | undefined)?.status);
  if (by?.trigger !== "requests" || was?.phase !== "Aborting" || !is) return undefined;
  const due = (baton: Baton): number => Date.parse(baton.dueAt ?? "");
  if (due(is.baton) > Math.max(due(was.baton), now + ENGINE_SKEW)) return "a command postponed the abort";
  return is.baton.seq !== was.baton.seq && same(is.ending, was.ending)
    ? "a command voided the abort's baton"
    : undefined;
}

/** A hop that has met a refusal has written every other route. */
function heldUp({ app, by, before }: Change, { release }: Entry): string | undefined {
  const { stage, stuck, withdrawal, claim } = release.status ?? {};
  const refused =
    stage === "withdraw" && stuck?.refused && (before as StoredRelease | undefined)?.status?.stage === stage;
  // Exception: the canary keeps a share while a target that its autoscaler has shrunk grows back.
  if (!refused || by?.trigger !== "release-deployment" || withdrawal || claim?.autoscaler) return undefined;
  // Exception: a route that this hop could not read is withdrawn by the next.
  const unread = [...by.unanswered].some((call) => call.match(`^GET .*/(${ROUTE_PLURALS})\\b`));
  return feedsCanary(app.route) && !unread && !app.meddledSince(0, "marks", "deletion")
    ? "one route's refusal held up the other's withdrawal"
    : undefined;
}

function raised(change: Change, entry: Entry): string | undefined {
  const version = newVersionOf(entry);
  if (canaryGrowth(change) > 0) return "the canary grew after the abort";
  if (released(change) === version) return `stable was let move to ${version} after the abort`;
  const rise = shareMoved(change, version, "up");
  return rise && !stableIsLost(change, entry) ? `the share of ${version} rose ${rise} after the abort` : undefined;
}

/** Exception: someone deleted or replaced stable's pods, so a pin to them would reach nothing and has to go. */
function stableIsLost({ app }: Change, { release }: Entry): boolean {
  if (app.shape.kind === "Service") return false;
  const stable = versionOf(release.status?.templates?.stable);
  const target = app.get("Deployment", release.spec.target.name);
  if (!target || target.metadata.deletionTimestamp || target.metadata.uid !== release.status?.claim?.targetUid)
    return true;
  const sets = app.replicaSetsOf(target).filter(({ metadata }) => !metadata.deletionTimestamp);
  const others = sets.some((set) => set.spec.replicas > 0 && versionOf(set) !== stable);
  const leaving = !target.spec.paused && versionOf(target) !== stable;
  return others || leaving || !sets.some((set) => versionOf(set) === stable);
}

function lowered(change: Change, entry: Entry): string | undefined {
  const { app, by } = change;
  // Exception: the canary lost its pods, or someone else resized it.
  if (app.meddledSince(by?.startedAt ?? 0, "pods", "canary", "deletion", "namespace")) return undefined;
  if (app.shape.kind === "Deployment" && !canaryServes(app, entry)) return undefined;
  // Exception: a canary Service that someone deleted is made again, and has no endpoints at first.
  if (app.shape.kind === "Service" && app.meddledSince(0, "deletion") && !hasEndpoints(app, CANARY_SERVICE))
    return undefined;
  // Exception: a route that someone has pointed straight at a Service target is moved back to the primary.
  if (app.shape.kind === "Service" && app.holdsSplit(change.object) && routingOf(change.before).weights.has(NAME))
    return undefined;
  if (canaryGrowth(change) < 0) return "the canary shrank during the promotion";
  const fall = shareMoved(change, newVersionOf(entry), "down");
  return fall && `the new version's share fell ${fall} during the promotion`;
}

/** As far as its Deployment tells. */
function canaryServes({ canaries }: App, { release }: Entry): boolean {
  const canary = canaries.find(({ metadata }) => metadata.name === release.status?.claim?.canary);
  return canary !== undefined && !canary.metadata.deletionTimestamp && (canary.status?.readyReplicas ?? 0) > 0;
}

function hasEndpoints(app: App, service: string): boolean {
  const uid = app.get("Service", service)?.metadata.uid;
  return app
    .list("EndpointSlice")
    .some(
      ({ metadata, endpoints }) =>
        metadata.ownerReferences?.[0]?.uid === uid && endpoints?.some(({ conditions }) => conditions.ready),
    );
}
