import { isRefusal } from "../../adapters/kube/errors.ts";
import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Baton } from "../../contract/release-status.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type Instant, instant } from "../../core/kubernetes/time.ts";
import { same } from "../../core/kubernetes/values.ts";
import type { Decision, Effect } from "../../core/model/decision.ts";
import type { Observed } from "../../core/model/observed.ts";
import { NOTHING_OBSERVED } from "../../core/model/observed.ts";
import { withDefaultStatus } from "../../core/model/origin.ts";
import { isInPlace, isPromoting, type Release, withStatus } from "../../core/model/release.ts";
import { markStateOn } from "../../core/ownership/marks.ts";
import { queriesFor } from "../../core/release/queries.ts";
import { reconcile } from "../../core/release/reconcile.ts";
import { isDue } from "../../core/release/status/baton.ts";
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

/** Writes that never take effect must come to the brake on the baton, which counts turns. */
const ROUNDS_OF_WRITES = 2;

export function releaseReconciler(decide: Decider): Reconciler<Release> {
  return {
    kind: KINDS.Release,
    open: withDefaultStatus,

    async turn(context, release, isCurrent) {
      try {
        const turn = await decideAndApply(decide, context, release, isCurrent);
        return turn && computeStatus(release, turn.decision, turn.now, turn.observed);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        const now = context.ports.now();
        return computeStatus(release, reconcile(release, { ...NOTHING_OBSERVED, refusal: error.message }, now), now);
      }
    },

    async nextTurn(context, release) {
      const { holder, watch } = release.status.baton;
      // A measurement calls an outside system, so a hop takes only one.
      if (holder === "run-analysis") return "due";
      const { whileWatching = (run) => run() } = context.ports;
      if (watch) return whileWatching(() => watchForChange(decide, context, release, watch));
      return isDue(release, context.ports.now()) ? { keep: release } : "due";
    },
  };
}

/**
 * Decides, writes, and decides again on the replies, so that one status write serves several decisions. It stops before
 * writes that would rest on a status which is not stored yet. Gives undefined if the baton has moved on.
 */
async function decideAndApply(
  decide: Decider,
  context: HopContext,
  release: Release,
  isCurrent: () => Promise<boolean>,
): Promise<Turn | undefined> {
  const { ports, cluster, cache } = context;
  let turn = await decide(context, release);
  for (let round = 1; turn.decision.effects.length > 0; round++) {
    const { effects, next, status } = turn.decision;
    for (const run of splitAtEvictions(effects)) {
      if (run[0]?.verb === "evict" || !cache.isConfirmed(effects.map(({ object }) => object))) {
        if (!(await isCurrent())) return undefined;
        cache.confirm();
      }
      await applyEffects(ports, cluster, run, cache);
    }
    const movedOn = status.stage !== release.status.stage || status.step !== release.status.step;
    if (!turn.repeatable || next !== "now" || movedOn) break;
    const again = await decide(context, withStatus(release, status));
    const mayWrite = round < ROUNDS_OF_WRITES && cache.isFresh && same(status, release.status);
    if (again.decision.effects.length > 0 && !mayWrite) break;
    turn = again;
  }
  return turn;
}

/** No fence stops an eviction, so each follows a look at the baton, and a stalled turn lands only the one that it is in. */
function splitAtEvictions(effects: readonly Effect[]): Effect[][] {
  const starts = effects.flatMap(({ verb }, index) => (index === 0 || verb === "evict" ? [index] : []));
  return starts.map((start, nth) => effects.slice(start, starts[nth + 1]));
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
