import type { PolicySpec } from "../../../shared/contract/policy.ts";
import type { Deployment } from "../../../shared/core/kubernetes/objects.ts";
import { same } from "../../../shared/core/kubernetes/values.ts";
import { isRolledOut } from "../../../shared/core/kubernetes/workloads.ts";
import { originOf } from "../../../shared/core/model/origin.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { triggerStateOf } from "../../../shared/core/ownership/trigger-labels.ts";
import type { Change } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { NAME, versionOf } from "../scenarios/manifests.ts";
import type { Checker } from "../simulation.ts";

/** Whether the target has a policy with a trigger, which keeps labels on it and may keep it paused. */
export function isTriggered(app: App): boolean {
  return (app.get("ReleasePolicy", NAME)?.spec as PolicySpec | undefined)?.trigger !== undefined;
}

/** That the trigger never unpauses onto a template that has not passed is the check of guarantee 3. */
export function editsAreHeld(): Checker {
  /** For the template that each target now holds: how many Releases the trigger made, and whether any has run. */
  const spells = new Map<App, { triggered: number; covered: boolean }>();

  /** The version that the target held when a Release last took it up. */
  const lastTaken = new Map<App, string | undefined>();

  function onRelease({ app, object, before, by, entry }: Change): string | undefined {
    const spell = spells.get(app);
    if (!spell || !entry) return undefined;
    if (entry.release.status?.archived === undefined) spell.covered = true;
    const { templates, stage } = entry.release.status ?? {};
    if (stage !== "done" && templates?.held && versionOf(templates.held) === versionOf(app.target))
      lastTaken.set(app, versionOf(app.target));
    if (before || !by || originOf(object).actor !== "trigger") return undefined;
    lastTaken.set(app, versionOf(app.target));
    // Exception: until the target's label is written, a scale or a deletion hides that there has been a Release.
    const noted = triggerStateOf(app.target ?? object).taken !== undefined;
    const excused = !noted || app.meddledSince(by.startedAt, "template") || app.releases.some(isRefused);
    return ++spell.triggered > 1 && !excused ? `${versionOf(app.target)} was released twice` : undefined;
  }

  function onTarget({ app, before, after, by }: Change): string | undefined {
    const [was, is] = [before, after] as [Deployment | undefined, Deployment | undefined];
    if (versionOf(was) !== versionOf(is) || !is?.spec.paused) spells.set(app, { triggered: 0, covered: false });
    // A restart is an edit of its own, though the version stays.
    const spell = spells.get(app);
    if (spell && !by && !same(was?.spec.template, is?.spec.template)) spell.triggered = 0;
    if (!by || !is || !was) return undefined;
    const returns = is.metadata.labels?.[HOLD_LABEL] === "returned" && was.metadata.labels?.[HOLD_LABEL] === "promoted";
    const open = triggerStateOf(is).mode === "pause" && isRolledOut(was) && !is.spec.paused;
    return returns && open ? "a target that only a pause can hold was handed back unpaused" : undefined;
  }

  return {
    guarantee: "3 edits are held",
    afterWrite(change) {
      if (change.object.kind === "Release") return onRelease(change);
      return change.object.kind === "Deployment" && change.app.isTarget(change.object) ? onTarget(change) : undefined;
    },
    atEnd(app) {
      const target = app.target as Deployment | undefined;
      const live = app.replicaSetsOf(app.target).filter(({ spec }) => spec.replicas > 0);
      if (!isTriggered(app) || !target || live.length !== 1) return undefined;
      const { mode, pausedBy } = triggerStateOf(target);
      if (!mode) return "a settled target is not armed";
      if (mode === "pause" && !target.spec.paused) return "a target that only a pause can hold is left unpaused";
      if (versionOf(live[0]) === versionOf(target)) {
        // A restart that is held has the version that runs.
        const restarts = !same(
          live[0]?.spec.template.metadata?.annotations,
          target.spec.template.metadata?.annotations,
        );
        return mode === "admission" && pausedBy && !restarts ? "a hold has outlived its edit" : undefined;
      }
      // Exception: an edit that is undone before the trigger has seen it is no change, so the old verdict stands.
      const covered = spells.get(app)?.covered || lastTaken.get(app) === versionOf(target);
      return covered ? undefined : `${versionOf(target)} is held, and no Release took it up`;
    },
  };
}

function isRefused({ status }: App["releases"][number]): boolean {
  return status?.phase === "Failed";
}
