// What a dialog says before a command is given: what will happen, what will run, and where.

import type { CellState } from "../../shared/contract/campaign-status.ts";
import { type Campaign, describeWave, has, IN_FLIGHT, isShipped } from "../../shared/core/campaign/campaign.ts";
import { layOut, membersIn, type RowRef } from "../../shared/core/campaign/members.ts";
import { awaitsApproval } from "../../shared/core/campaign/pauses.ts";
import { same } from "../../shared/core/kubernetes/values.ts";
import { imageChanges } from "../../shared/core/model/images.ts";
import { pauseCondition } from "../../shared/core/model/pauses.ts";
import { exposureOf, isInPlace, type Release } from "../../shared/core/model/release.ts";
import { isPromotionHold, stepsOf } from "../../shared/core/model/steps.ts";
import { pauseMessage } from "../../shared/core/release/pauses.ts";
import { shortRef } from "../../shared/core/targets/index.ts";
import type { AvailableAction, Fact } from "./api.ts";
import { versionOf } from "./summary.ts";

export type Button = "promote" | "promoteFully" | "pause" | "resume" | "retry" | "abort" | "rollBack";

type Consequence = Pick<AvailableAction, "consequence" | "facts" | "grave">;

function saying(consequence: string, facts: readonly Fact[] = [], grave = false): Consequence {
  return { consequence, facts: facts.filter(({ values }) => values.length > 0), grave };
}

/** Names one side's version. Where the images stay the same, they alone would not tell the two apart. */
function versionFact(release: Release, label: string, side: "stable" | "next"): Fact {
  const names = versionOf(release, side);
  const alike = names.length > 0 && same(versionOf(release, "stable"), versionOf(release, "next"));
  const settings = side === "next" ? "new" : "earlier";
  return { label, values: alike ? [`${names.join(", ")} with the ${settings} settings`] : names };
}

export function releaseConsequence(button: Button, release: Release): Consequence {
  const side = (label: string, which: "stable" | "next"): Fact => versionFact(release, label, which);
  switch (button) {
    case "promote":
      return releasePromotion(release);
    case "promoteFully": {
      const end = release.spec.holdBeforePromotion
        ? "stops at the hold before promotion"
        : "ships the new version to everyone";
      const facts = [side("Will run", "next"), side("In place of", "stable")];
      return saying(`Skips every pause, analysis and gate that is left, and ${end}.`, facts, true);
    }
    case "pause": {
      const facts = [side(`Stays at ${release.status.weight.actual}%`, "next")];
      return saying("Holds the Release at its current step. Scaling and automatic aborts go on.", facts);
    }
    case "resume":
      return saying("Lifts the hold. A pause step still runs its course.", [side("Goes on with", "next")]);
    case "retry":
      return saying("Starts this Release again from its first step.", [side("Tries again", "next")]);
    case "abort": {
      const facts = [side("Will run", "stable"), side("Is withdrawn", "next")];
      const effect = isInPlace(release.status.claim)
        ? "Restarts the new version's pods on the stable one, as fast as the update strategy and disruption budgets allow."
        : "Sends all traffic back to the stable version, and then removes the canary.";
      return saying(effect, facts, true);
    }
    case "rollBack": {
      const facts = [side("Will run", "stable"), side("In place of", "next")];
      return saying("Starts a Release back to the version that this one replaced, with no steps.", facts, true);
    }
  }
}

function releasePromotion(release: Release): Consequence {
  const { step = 0 } = release.status;
  const next = (label: string): Fact => versionFact(release, label, "next");
  if (pauseCondition(release, "InconclusiveAnalysis"))
    return saying("Goes on without the metric that is inconclusive.", [next("Goes on with")], true);
  const steps = stepsOf(release.spec);
  const ends = `Ends step ${step + 1} now`;
  const held = pauseMessage(release) ? " The Release is also paused for another reason, which comes first." : "";
  const stop = steps.findIndex(({ kind }, index) => index > step && kind !== "expose");
  if (stop < 0) {
    const ships = `${ends}. No pause, analysis or gate is left, so the new version ships to everyone.${held}`;
    return saying(ships, [next("Will run"), versionFact(release, "In place of", "stable")], true);
  }
  const { weight } = exposureOf(release, stop);
  const asksAgain = steps
    .slice(stop)
    .some((each) => isPromotionHold(each) || (each.kind === "pause" && each.duration === undefined));
  const then = asksAgain ? "" : " No later step waits for a person, so it ships to everyone if they pass.";
  const goesOn = `${ends}, and goes on to step ${stop + 1}: ${steps[stop]?.description}.${then}${held}`;
  return saying(goesOn, [next(weight > 0 ? `Will have ${weight}%` : "Goes on with")], weight === 100);
}

export function campaignConsequence(button: Button, campaign: Campaign): Consequence {
  const { clusters, step = 0 } = campaign.status;
  const rows = clusters.length > 0 ? clusters : layOut(campaign);
  const named = (label: string, some: typeof rows): Fact => ({
    label,
    values: [...new Set(some.map(({ cluster }) => cluster))],
  });
  const having = (states: readonly CellState[]): typeof rows => rows.filter((row) => has(row, states));
  const reaching = (some: typeof rows): Fact[] => [
    named("Reaches", some),
    { label: "Will run", values: imagesIn(campaign, some) },
  ];
  const left = rows.filter((row) => !isShipped(row));
  switch (button) {
    case "promote": {
      const wave = (index: number): Fact[] => reaching(left.filter((row) => row.wave === index));
      const title = (index: number): string => `wave ${describeWave(campaign.spec, index)}`;
      if (awaitsApproval(campaign)) return saying(`Starts ${title(step)}.`, wave(step));
      if (pauseCondition(campaign, "InconclusiveAnalysis"))
        return saying("Goes on without the metric that is inconclusive.", [], true);
      const following = campaign.spec.waves[step + 1];
      const ends = `Ends the bake of ${title(step)} now`;
      if (!following) return saying(`${ends}. It is the last, so the Campaign succeeds.`);
      if (following.approval) return saying(`${ends}. The next wave still waits for approval.`);
      return saying(`${ends}, and starts ${title(step + 1)}.`, wave(step + 1));
    }
    case "promoteFully":
      return saying("Skips every approval and bake that is left, and ships to every cluster.", reaching(left), true);
    case "pause":
      return saying("Holds the Campaign and its Releases where they are.", [named("In flight in", having(IN_FLIGHT))]);
    case "resume":
      return saying("Lifts the hold. Approvals and bakes still apply.", reaching(left));
    case "retry":
      return saying("Keeps what has shipped, and releases the rest again.", reaching(left));
    case "abort": {
      const facts = [named("Aborts in", having(IN_FLIGHT)), named("Stays in", having(["succeeded"]))];
      return saying(
        "Aborts the Releases in flight, and starts no more. Clusters that are done keep the new versions.",
        facts,
        true,
      );
    }
    case "rollBack":
      return saying("Stops the Campaign, and returns every cluster that it has changed to the old versions.", [], true);
  }
}

/** With each cluster's overrides. */
function imagesIn(campaign: Campaign, rows: readonly RowRef[]): string[] {
  const members = rows.flatMap((row) => membersIn(campaign, row));
  const lines = members.map((member) => {
    const images = imageChanges(member).map(({ to }) => to);
    return `${shortRef(member)}: ${images.join(", ") || "its own change"}`;
  });
  return [...new Set(lines)];
}
