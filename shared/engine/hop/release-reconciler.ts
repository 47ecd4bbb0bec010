import { isRefusal } from "../../adapters/kube/errors.ts";
import { getRelease } from "../../adapters/kube/releases.ts";
import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Baton } from "../../contract/release-status.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type Instant, instant } from "../../core/kubernetes/time.ts";
import type { Decision, Effect } from "../../core/model/decision.ts";
import type { Observed } from "../../core/model/observed.ts";
import { NOTHING_OBSERVED } from "../../core/model/observed.ts";
import { withDefaultStatus } from "../../core/model/origin.ts";
import { isInPlace, isPromoting, type Release, withStatus } from "../../core/model/release.ts";
import { markStateOn } from "../../core/ownership/marks.ts";
import { queriesFor } from "../../core/release/queries.ts";
import { reconcile } from "../../core/release/reconcile.ts";
import { computeStatus } from "../../core/release/status/compute.ts";
import { routeQuery } from "../observe/routes.ts";
import { applyEffects } from "./effects.ts";
import type { HopContext, NextTurn, Reconciler } from "./hop.ts";

export interface Turn {
  readonly decision: Decision;
  /** Read after observing, so that no wait is counted from before what it waits on. */
  readonly now: Instant;
  readonly observed?: Observed;
  /** Whether deciding again would ask nothing outside the cluster. */
  readonly repeatable?: boolean;
}

/** Observes, and has `reconcile` decide. It writes nothing. Each function imports only the one that its stages need. */
export type Decider = (context: HopContext, release: Release) => Promise<Turn>;

export function releaseReconciler(decide: Decider): Reconciler<Release> {
  return {
    async read({ kube }, namespace, name) {
      const stored = await getRelease(kube, namespace, name);
      return stored && withDefaultStatus(stored);
    },

    async turn(context, release, isCurrent) {
      try {
        const turn = await decide(context, release);
        const { effects } = turn.decision;
        if (effects.length > 0 && !(await isCurrent())) return undefined;
        await applyEffects(context.ports, context.cluster, effects, context.cache);
        const { decision, now, observed } = await decideAgain(decide, context, release, turn);
        return computeStatus(release, decision, now, observed);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        const now = context.ports.now();
        return computeStatus(release, reconcile(release, { ...NOTHING_OBSERVED, refusal: error.message }, now), now);
      }
    },

    async nextTurn(context, written) {
      const { holder, watch, dueAt } = written.status.baton;
      const release = withDefaultStatus(written);
      // A measurement calls an outside system, so a hop takes only one.
      if (holder === "run-analysis") return "due";
      const { whileWatching = (run) => run() } = context.ports;
      if (watch) return whileWatching(() => watchForChange(decide, context, release, watch));
      return instant(dueAt) <= context.ports.now() ? { keep: release } : "due";
    },
  };
}

/** Decides again on the replies to a turn's writes. If that needs no more writes, one status write serves both decisions. */
async function decideAgain(decide: Decider, context: HopContext, release: Release, turn: Turn): Promise<Turn> {
  const { effects, next, status } = turn.decision;
  const movedOn = status.stage !== release.status.stage || status.step !== release.status.step;
  if (!turn.repeatable || effects.length === 0 || next !== "now" || movedOn) return turn;
  const second = await decide(context, withStatus(release, status));
  return second.decision.effects.length === 0 ? second : turn;
}

/** A watch only says when to take the next turn. Whatever goes wrong with it, the poll is still there. */
async function watchForChange(
  decide: Decider,
  { ports, cluster, cache }: HopContext,
  release: Release,
  { on, until }: NonNullable<Baton["watch"]>,
): Promise<NextTurn<Release>> {
  const left = (): number => Math.round((instant(until) - ports.now()) / SECOND);
  const began = ports.now();
  if (left() < 1) return "now";
  try {
    const watched = on === "route" ? routeQuery(release) : queriesFor(release)[on];
    for await (const _ of cache.follow(watched, left(), ports.stopping)) {
      // Such a target's status follows its revisions and pods, which are what the decision rests on.
      if (on === "target" && isInPlace(release.status.claim)) cache.forget(watched);
      const { decision } = await decide({ ports, cluster, cache }, release);
      if (decision.next !== "now" && decision.next.on === on) continue;
      if (goesOnHandingOver(release, decision)) return { keep: release };
      // Another controller that undoes each write at once must not set the pace.
      if (repairs(release, decision) && ports.now() - began < SECOND) return "due";
      // A change of the watched object implies changes of those that it owns, and after a stall the event is old.
      if (on === "canary" || on === "target") cache.forget();
      if (on === "replicaSets") cache.forgetKind(KINDS.Pod);
      return { keep: release };
    }
  } catch (error) {
    ports.log("debug", "A watch ended early", { cluster: cluster.name, on, reason: messageOf(error) });
  }
  return left() < 1 ? "now" : "due";
}

/** The first two writes of a hand-over each follow a wait, and repair nothing. */
function goesOnHandingOver(release: Release, { effects }: Decision): boolean {
  const isNext = ({ object }: Effect): boolean =>
    object.kind === KINDS.ReplicaSet.kind || markStateOn(object, release.metadata.uid) === "adopting";
  return isPromoting(release) && effects.some(isNext);
}

function repairs({ status }: Release, decision: Decision): boolean {
  return decision.status.stage === status.stage && decision.effects.some(({ verb }) => verb !== "delete");
}
