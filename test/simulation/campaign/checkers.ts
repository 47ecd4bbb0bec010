// These judge from the Releases and targets themselves, and not from what the Campaign believes of them.

import { millis } from "../../../shared/contract/duration.ts";
import type { StoredCampaign } from "../../../shared/core/campaign/campaign.ts";
import { isFinal, type StoredRelease } from "../../../shared/core/model/release.ts";
import { ENGINE_SKEW } from "../engine/platform.ts";
import type { Change } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { versionOf } from "../scenarios/manifests.ts";
import type { Checker } from "../simulation.ts";
import type { Fleet } from "./fleet.ts";

type Pair = readonly [before: StoredRelease | undefined, after: StoredRelease | undefined];

/** The write, if it is to one of the Campaign's own Releases. Its rollbacks hold at no barrier. */
function childWrite({ object, before, after }: Change): Pair {
  const own = object.kind === "Release" && (object as StoredRelease).spec.holdBeforePromotion;
  return (own ? [before, after] : []) as unknown as Pair;
}

function wavesBake(fleet: Fleet): Checker {
  const { sim, spec, home } = fleet;
  const shippedAt = new Map<App, number>();
  const cutShort = new Set<number | undefined>();
  home.cluster.onWrite((write) => {
    if (write.after?.kind !== "Campaign") return;
    const [was, is] = [write.before, write.after].map((each) => (each as StoredCampaign | undefined)?.status);
    // Exception: a PROMOTE that reaches a bake ends it, and a full one ends them all.
    if (is?.orders.full) for (const index of spec.waves.keys()) cutShort.add(index);
    if (was?.stage === "bake" && was.orders.promoteIssuedAt !== is?.orders.promoteIssuedAt) cutShort.add(was.step);
  });
  return {
    guarantee: "no wave starts before the one before has baked",
    afterWrite(change) {
      const [before, after] = childWrite(change);
      const { app } = change;
      if (after?.status?.phase === "Succeeded" && before?.status?.phase !== "Succeeded")
        shippedAt.set(app, sim.time.now);
      if (before || !after || after.spec.paused) return undefined;
      const index = spec.waves.findIndex(({ clusters }) => clusters.includes(fleet.placeOf(app).cluster)) - 1;
      const { clusters = [], bake = 0 } = spec.waves[index] ?? {};
      const needed = cutShort.has(index) ? 0 : millis(bake) - 2 * ENGINE_SKEW;
      const early = sim.apps.find((each) => {
        const baked =
          versionOf(each.target) !== "v1" && sim.time.now - (shippedAt.get(each) ?? Number.POSITIVE_INFINITY) >= needed;
        return clusters.includes(fleet.placeOf(each).cluster) && !baked;
      });
      return early && `${app.site.name} started before ${early.site.name}/${early.namespace} had baked`;
    },
  };
}

function groupsGoTogether(fleet: Fleet): Checker {
  const { sim, spec } = fleet;
  const passed = new Map<App, boolean>();
  const depth = (service: string): number => {
    const { after = [] } = spec.releases.find(({ name }) => name === service) ?? {};
    return Math.max(0, ...after.map((other) => depth(other) + 1));
  };
  return {
    guarantee: "no service promotes before its whole group has passed",
    afterWrite(change) {
      const [before, after] = childWrite(change);
      const { app } = change;
      if (!after) return undefined;
      if (!before) passed.set(app, false);
      const { pauseConditions = [], phase, claim } = after.status ?? {};
      if (phase === "Succeeded" || pauseConditions.some(({ reason }) => reason === "PromotionHold"))
        passed.set(app, true);
      if (!claim?.promoting || before?.status?.claim?.promoting) return undefined;
      const own = fleet.placeOf(app);
      const group = sim.apps.filter((each) => {
        const { cluster, service } = fleet.placeOf(each);
        return cluster === own.cluster && depth(service) <= depth(own.service);
      });
      const behind = group.find((each) => !passed.get(each));
      return behind && `${app.site.name}/${app.namespace} promotes, and ${behind.namespace} has not passed`;
    },
  };
}

function endsAsItSays(fleet: Fleet): Checker {
  return {
    guarantee: "a Campaign ends, starts nothing afterwards, and tells what runs where",
    afterWrite(change) {
      const [before, after] = childWrite(change);
      const over = !fleet.campaign || isFinal(fleet.campaign);
      const wakes = after && !isFinal(after) && (!before || isFinal(before));
      return over && wakes ? `Release ${after.metadata.name} began after its Campaign had ended` : undefined;
    },
    atEnd(app) {
      const { site, namespace, target } = app;
      const { cluster, service } = fleet.placeOf(app);
      const { campaign, status, spec } = fleet;
      if (!campaign) return undefined;
      if (!isFinal(campaign)) return `the Campaign is still ${status?.phase}: ${status?.message}`;
      const cells = status?.clusters[spec.waves.flatMap(({ clusters }) => clusters).indexOf(cluster)]?.cells;
      const state = cells?.[spec.releases.findIndex(({ name }) => name === service)]?.state ?? "waiting";
      if (status?.ending?.undo && state === "succeeded") return `${site.name}/${namespace} was not rolled back`;
      if (state === "left" || (versionOf(target) === "v2") === ["succeeded", "unchanged"].includes(state))
        return undefined;
      return `${site.name}/${namespace} is ${state}, and at ${versionOf(target)}`;
    },
  };
}

export const CAMPAIGN_CHECKERS = [wavesBake, groupsGoTogether, endsAsItSays];
