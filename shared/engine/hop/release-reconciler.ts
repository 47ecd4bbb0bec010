import { isRefusal } from "../../adapters/kube/errors.ts";
import { getRelease } from "../../adapters/kube/releases.ts";
import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Baton } from "../../contract/release-status.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type Instant, instant } from "../../core/kubernetes/time.ts";
import type { Decision } from "../../core/model/decision.ts";
import type { World } from "../../core/model/observed.ts";
import { track } from "../../core/model/origin.ts";
import { type Release, revise } from "../../core/model/release.ts";
import { refused } from "../../core/release/deadline.ts";
import { seal } from "../../core/release/status/compute.ts";
import { sourcesOf } from "../observe/sources.ts";
import { applyEffects } from "./effects.ts";
import type { Course, Leg, Onward } from "./hop.ts";

export interface Turn {
  readonly decision: Decision;
  /** Read after observing, so that no wait is counted from before what it waits on. */
  readonly now: Instant;
  readonly world?: World;
  /** Whether deciding again would ask nothing outside the cluster. */
  readonly repeatable?: boolean;
}

/** What sets one step function apart from the others: it observes, and has its pure core decide. It writes nothing. */
export type Step = (leg: Leg, release: Release) => Promise<Turn>;

export function releaseCourse(step: Step): Course<Release> {
  return {
    async read({ kube }, namespace, name) {
      const stored = await getRelease(kube, namespace, name);
      return stored && track(stored);
    },

    async turn(leg, release, isCurrent) {
      try {
        const turn = await step(leg, release);
        const { effects } = turn.decision;
        if (effects.length > 0 && !(await isCurrent())) return undefined;
        await applyEffects(leg.ports, leg.cluster, effects, leg.view);
        const { decision, now, world } = await reviewed(step, leg, release, turn);
        return seal(release, decision, now, world);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        const now = leg.ports.now();
        return seal(release, refused(release, error.message, now), now);
      }
    },

    async onward(leg, written) {
      const { holder, watch, dueAt } = written.status.baton;
      const release = track(written);
      // A measurement is asked of the outside, once a hop.
      if (holder === "run-analysis") return "due";
      const { whileWatching = (run) => run() } = leg.ports;
      if (watch) return whileWatching(() => watchOver(step, leg, release, watch));
      return instant(dueAt) <= leg.ports.now() ? { keep: release } : "due";
    },
  };
}

/** What came of a turn's writes, if that takes no more writes and no recorded intent. It saves a status write. */
async function reviewed(step: Step, leg: Leg, release: Release, turn: Turn): Promise<Turn> {
  const { effects, next, status } = turn.decision;
  if (!turn.repeatable || effects.length === 0 || next !== "now" || status.stage !== release.status.stage) return turn;
  const second = await step(leg, revise(release, status));
  return second.decision.effects.length === 0 ? second : turn;
}

/** A watch only says when to take the next turn. Whatever goes wrong with it, the poll is still there. */
async function watchOver(
  step: Step,
  { ports, cluster, view }: Leg,
  release: Release,
  { on, until }: NonNullable<Baton["watch"]>,
): Promise<Onward<Release>> {
  const left = (): number => Math.round((instant(until) - ports.now()) / SECOND);
  const began = ports.now();
  if (left() < 1) return "now";
  try {
    for await (const _ of view.follow(sourcesOf(release)[on], left(), ports.stopping)) {
      const { decision } = await step({ ports, cluster, view }, release);
      if (decision.next !== "now" && decision.next.on === on) continue;
      // Another controller that undoes each write at once must not set the pace.
      if (repairs(release, decision) && ports.now() - began < SECOND) return "due";
      // The change stands for others, to the objects that follow from the watched one.
      if (on === "canary" || on === "target") view.forget();
      if (on === "replicaSets") view.forgetKind(KINDS.Pod);
      return { keep: release };
    }
  } catch (error) {
    ports.log("debug", "A watch ended early", { cluster: cluster.name, on, reason: messageOf(error) });
  }
  return left() < 1 ? "now" : "due";
}

function repairs({ status }: Release, decision: Decision): boolean {
  return decision.status.stage === status.stage && decision.effects.some(({ verb }) => verb !== "delete");
}
