import { same } from "../../../../shared/core/kubernetes/values.ts";
import { HOLD_LABEL, markOwners } from "../../../../shared/core/ownership/marks.ts";
import { isReady, type StatefulSet } from "../../../model/kinds.ts";
import type { Pod } from "../../../sandbox/objects.ts";
import { isTriggered } from "../../checkers/edits-are-held.ts";
import { runningVersions } from "../../checkers/rollouts.ts";
import { type Change, type Entry, isLate, isOver } from "../../ledger.ts";
import { versionOf } from "../../scenarios/manifests.ts";
import type { Checker } from "../../simulation.ts";
import { STRATEGY_ANNOTATION } from "../admission.ts";
import type { Workload } from "../app.ts";
import type { Watch } from "./blame.ts";

/** The sixth guarantee, for the target's template and updateStrategy. */
export function handedBack({ sim, app, blame }: Watch): Checker {
  /** When each Release first marked the target. */
  const markedAt = new Map<Entry, number>();
  /** The Releases that have met a StatefulSet whose current revision was not stable's, so that no partition could hold it. */
  const unheld = new Set<Entry>();
  /** Whether the target had a template that its pods did not run when Baton last wrote it. */
  let leftHolding = false;
  /** Whether that write landed after its turn had lost the baton, which leaves it to the sweep. */
  let wroteLate = false;

  function wrongTemplate({ after }: Change, entry: Entry): string | undefined {
    const { templates, ending, stage } = entry.release.status ?? {};
    // Exception: an abort may overtake the turn that unmarks after a promotion, and then takes the target again.
    if (!ending || stage !== "unmark" || app.meddledSince(markedAt.get(entry) ?? 0, "template", "marks"))
      return undefined;
    const { stable, next, held = stable } = templates ?? {};
    // Exception: where any new pod would get a rejected template, stable's takes its place.
    const leaks = app.shape.kind === "DaemonSet" || app.ownersStrategy.type === "OnDelete" || app.slots.length === 0;
    const either = unheld.has(entry) || app.meddledSince(markedAt.get(entry) ?? 0, "scale");
    const found = either ? [stable, held] : [leaks ? stable : held];
    const expected = ending.phase === "Succeeded" ? [next] : found;
    return expected.some((each) => versionOf(each) === versionOf(after))
      ? undefined
      : `the target was handed back on ${versionOf(after)}, not ${versionOf(expected[0])}`;
  }

  function holdsTemplate({ spec: { template } }: Workload, entry: Entry | undefined): boolean {
    const { templates, ending } = entry?.release.status ?? {};
    if (templates && ending?.phase !== "Succeeded" && versionOf(templates.stable) !== versionOf(template)) return true;
    const runsIt = (pod: Pod): boolean =>
      isReady(pod) &&
      versionOf(pod) === versionOf(template) &&
      same(pod.metadata.annotations, template.metadata?.annotations);
    return app.pods.length === 0 || !app.pods.every(runsIt);
  }

  /** Exception: the sweep cannot find a target that has lost both its Release and its marks. */
  function isLost(): boolean {
    return app.meddledSince(0, "marks") && (wroteLate || sim.ledger.entries.some(({ orphaned }) => orphaned));
  }

  function wrongStrategy({ metadata, spec }: Workload): string | undefined {
    const note = metadata.annotations?.[STRATEGY_ANNOTATION];
    const owners = note ? JSON.parse(note) : spec.updateStrategy;
    if (!same(owners, app.ownersStrategy)) return `the owner's updateStrategy has become ${JSON.stringify(owners)}`;
    // Exception: a trigger keeps its hold, and so does a template that has not passed.
    return note && !isTriggered(app) && !leftHolding && !isLost() ? "the updateStrategy is still borrowed" : undefined;
  }

  /** Unless someone has let pods loose since, Baton leaves them on one version. */
  function mixed(): string | undefined {
    const versions = runningVersions(app);
    if (!blame.steering || app.pods.length === 0 || versions.length === 1 || isLost()) return undefined;
    // Exception: a Release that ends before its claim is complete leaves each pod as it found it, or on stable.
    const { claim, templates } = blame.steering.entry?.release.status ?? {};
    const found = [...blame.inherited, versionOf(templates?.stable)];
    if (!claim?.marked && versions.every((each) => found.includes(each))) return undefined;
    // Exception: a DaemonSet that holds an edit gives it to each new pod, also to one that a stalled eviction causes.
    const leaks = app.shape.kind === "DaemonSet" && leftHolding && versions.includes(versionOf(app.target) ?? "");
    return leaks ? undefined : `the pods are left on ${versions.join(" and ")}`;
  }

  return {
    guarantee: "6 the target is handed back",
    afterWrite(change) {
      const { object, before, after, by, entry } = change;
      if (!by || !before || !after || !app.isTarget(object)) return undefined;
      if (before.metadata.labels?.[HOLD_LABEL] !== "returned") leftHolding = holdsTemplate(after as Workload, entry);
      wroteLate = isLate(change);
      if (entry && !markedAt.has(entry)) markedAt.set(entry, by.startedAt);
      const { currentRevision } = (before as StatefulSet).status ?? {};
      const { stableHash } = entry?.release.status?.claim ?? {};
      if (entry && currentRevision && stableHash && currentRevision !== stableHash) unheld.add(entry);
      const unmarks = markOwners(before).includes(entry?.release.metadata.uid ?? "") && markOwners(after).length === 0;
      return unmarks && entry && !after.metadata.deletionTimestamp ? wrongTemplate(change, entry) : undefined;
    },
    atEnd() {
      const { target } = app;
      return target && sim.ledger.entries.every(isOver) ? (wrongStrategy(target) ?? mixed()) : undefined;
    },
  };
}
