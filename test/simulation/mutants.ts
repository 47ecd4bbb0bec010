import type { Rewrite } from "./command/bundle.ts";

/** Baton with one safeguard taken out. The simulator must catch each. */
export const MUTANTS: Readonly<Record<string, readonly Rewrite[]>> = {
  "the seq check": [
    {
      file: "shared/engine/hop/hop.ts",
      from: "(await read(reconciler, cluster, message))?.status.baton.seq === message.seq;",
      to: "true;",
    },
    {
      file: "shared/engine/hop/hop.ts",
      from: "seq !== message.seq || !holder",
      to: "!holder",
    },
    // Without this, an old message on another step's queue would give the mutant away at once.
    {
      file: "shared/engine/hop/handler.ts",
      from: "this baton is for",
      to: "not the turn of",
    },
  ],
  "confirming the baton before a write": [
    {
      file: "shared/engine/hop/release-reconciler.ts",
      from: "!cache.isConfirmed(effects.map(({ object }) => object))",
      to: "false",
    },
  ],
  "write preconditions": [
    {
      file: "shared/engine/hop/effects.ts",
      from: "return cluster.kube.update(effect.object).then",
      to: `const { object } = effect;
        const blind = object.kind === "Deployment" || object.kind === "Service";
        return cluster.kube.update(blind ? withMetadata(object, { resourceVersion: undefined }) : object).then`,
    },
  ],
  "the mark rewrite on abort": [{ file: "shared/core/release/transitions.ts", from: "epoch: epoch + 1,", to: "" }],
  "recording before promoting": [
    { file: "shared/core/release/transitions.ts", from: "claim: { ...claimOf(release), promoting: true },", to: "" },
    {
      file: "shared/core/release/stages/promote.ts",
      from: "  const written = observed.target &&",
      to: "release = withStatus(release, { claim: { ...release.status.claim, promoting: true } }); const written = observed.target &&",
    },
  ],
  "the drain": [{ file: "shared/core/release/stages/drain.ts", from: " + drainTime(release.spec)", to: "" }],
  "command de-duplication": [
    {
      file: "shared/core/release/commands/orders.ts",
      from: "return status.orders.seen?.includes(digest(id, 16)) ?? false;",
      to: "return false;",
    },
  ],
  "no data being no pass": [
    {
      file: "shared/core/analysis/metric.ts",
      from: "blank(run, rules, sample.why, to)",
      to: "thresholded(run, rules, 0, to)",
    },
  ],
  "moving the window on": [
    { file: "shared/core/analysis/metric.ts", from: "{ ...before, from: iso(to),", to: "{ ...before," },
  ],
  "the failure limit": [
    { file: "shared/core/analysis/metric.ts", from: "failures > failureLimit", to: "failures > failureLimit + 1" },
  ],
  "voiding on drift": [
    { file: "shared/core/release/stages/step.ts", from: "? voidWindows(release) : release", to: "? release : release" },
  ],
  "the background's verdict": [
    { file: "shared/core/release/transitions.ts", from: "unproven.length > 0", to: "false" },
  ],
  "a gate's yes": [{ file: "shared/core/release/stages/gate.ts", from: "if (passed) return", to: "if (dueAt) return" }],
  "the windows": [{ file: "shared/core/release/pauses.ts", from: ": release.status.closure?.why", to: ": undefined" }],
  "the hold before promotion": [
    { file: "shared/core/release/transitions.ts", from: "if (isPromotionHold(step)) return false;", to: "" },
  ],
  "enforcing a policy": [
    { file: "shared/core/release/commands/control.ts", from: "if (enforced &&", to: "if (false &&" },
  ],
  "noting a rejected edit": [
    { file: "shared/core/policy/trigger.ts", from: "if (isTaken(target, policy, releases))", to: "if (false)" },
  ],
  "pausing at the hand-back": [
    {
      file: "shared/core/targets/deployment/trigger.ts",
      from: 'mode === "pause" && runsWhatItHolds(target)',
      to: "false",
    },
  ],
  "keeping a hold on disarming": [
    { file: "shared/core/targets/deployment/trigger.ts", from: " && holdsStable(workload);", to: ";" },
  ],
  "a Campaign's bake time": [
    { file: "shared/core/campaign/bake.ts", from: "proven && observedAt >= bakeEnd(campaign)", to: "proven" },
  ],
  "a Campaign's barrier": [
    { file: "shared/core/campaign/group.ts", from: "!pausing && group.every(", to: "!pausing && group.some(" },
  ],
  "a Release's own record": [
    { file: "shared/core/release/stages/claim.ts", from: "originalOf(release) ?? pruned", to: "pruned" },
  ],
  "remembering what was pruned": [
    { file: "shared/core/release/stages/claim.ts", from: "originalOf(release) ?? pruned", to: "originalOf(release)" },
  ],
  "carrying a change on": [
    { file: "shared/core/release/outcome.ts", from: "spec.change && !whyDropped(release, observed)", to: "false" },
  ],
  "keeping stable's ReplicaSet": [
    { file: "shared/core/targets/deployment/revision-history.ts", from: "if (keep) return", to: "if (false) return" },
  ],
  "discarding rejected ReplicaSets": [
    { file: "shared/core/targets/deployment/revision-history.ts", from: "!isLive(set) && outranks(set)", to: "false" },
  ],
  "distrusting a left-over primary": [
    {
      file: "shared/core/targets/service/preflight.ts",
      from: "direct ? target : (primary ?? target)",
      to: "primary ?? target",
    },
  ],
  "refusing a rollback's losses": [
    { file: "shared/core/release/commands/rollback-plan.ts", from: "if (lost && !force)", to: "if (false)" },
  ],
  "noting a replacement": [
    { file: "shared/core/release/stages/unmark.ts", from: "...noteReplacements(release, observed, now),", to: "" },
  ],
  "checking what a copy shipped": [
    {
      file: "shared/core/release/stages/claim.ts",
      from: " && original.shipped === versionDigest(release, running)",
      to: "",
    },
    { file: "shared/core/release/stages/claim.ts", from: "{ stable: running, next: running }", to: "undefined" },
  ],
  "checking the Services' ports": [
    { file: "shared/core/kubernetes/reachability.ts", from: "if (lost) {", to: "if (false) {" },
  ],
  "readiness in a full promotion": [
    { file: "shared/core/targets/deployment/hold.ts", from: "!release.status.orders.full ||", to: "true ||" },
  ],
  "leaving an abort its baton": [
    { file: "shared/core/release/status/baton.ts", from: "leavesAbortAlone(before, computed) ?", to: "false ?" },
  ],
  "the fence on the canary's ReplicaSet": [
    {
      file: "shared/core/targets/deployment/hand-over.ts",
      from: 'set ? edit(set, marked(set, markOf(release, "copy"))) : []',
      to: "[]",
    },
  ],
  "deleting older ReplicaSets of the template": [
    {
      file: "shared/core/targets/deployment/hand-over.ts",
      from: "target && isOwnedBy(each, target) &&",
      to: "!target &&",
    },
  ],
  "handing over only a canary that fits": [
    { file: "shared/core/targets/deployment/hand-over.ts", from: "available > 0 && replicas > 0 && fits &&", to: "" },
  ],
  "waiting for endpoints before a hand-over": [
    {
      file: "shared/core/targets/deployment/hand-over.ts",
      from: "return joined ? undefined",
      to: "return true ? undefined",
    },
  ],
  "letting the controller see the template first": [
    {
      file: "shared/core/targets/deployment/hold.ts",
      from: "announce.length === 0 && isObserved(target)",
      to: "announce.length === 0",
    },
  ],
  "rolling beside a shrunken target": [
    {
      file: "shared/core/targets/deployment/hand-over.ts",
      from: "!carriesAllTraffic(release, target.spec.replicas ?? 0)",
      to: "false",
    },
  ],
  "the sweep's end to a hand-over": [
    { file: "shared/core/targets/deployment/hold.ts", from: ' || labels[HOLD_LABEL] === "adopting"', to: "" },
  ],
  "taking traffic off pods that roll back": [
    {
      file: "shared/core/release/stages/revert.ts",
      from: 'split: NO_SPLIT, pin: "open", preview: "open", canaryService: "follow"',
      to: "",
    },
  ],
  "narrowing a disruption budget": [
    { file: "shared/core/traffic/budgets.ts", from: "stable: canaryHash,", to: "stable: undefined," },
  ],
  "a canary that ignores growth of its own making": [
    { file: "shared/core/release/autoscaling.ts", from: "if (!observed.autoscaler) return", to: "return" },
  ],
  "pacing an abort": [{ file: "shared/core/release/pace.ts", from: "carriesAllTraffic(release, desired)", to: "true" }],
  "writing routes side by side": [
    { file: "shared/core/traffic/routes.ts", from: "({ ...each, independent: true })", to: "each" },
  ],
  "making a canary Ingress with no traffic": [
    { file: "shared/core/traffic/routes.ts", from: "copy ? wanted : NO_SPLIT", to: "wanted" },
  ],
  "pinning the subsets": [
    {
      file: "shared/core/traffic/subsets.ts",
      from: "pinned ? claimOf(release).stableHash : undefined",
      to: "undefined",
    },
  ],
  "creating a Job suspended": [
    { file: "shared/core/release/jobs/manifest.ts", from: "suspend: true", to: "suspend: false" },
  ],
  "a Job's verdict": [{ file: "shared/core/release/jobs/run.ts", from: 'ending?.type === "Complete"', to: "ending" }],
  "the sweep": [{ file: "shared/engine/sweep/sweep.ts", from: "await chore()", to: "await Promise.resolve()" }],
};
