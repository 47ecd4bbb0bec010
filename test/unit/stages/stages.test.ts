// biome-ignore-all lint/suspicious/noExplicitAny: the cases reach into objects of every kind
// The specification of the stages: in each, what `reconcile` does next, given how things stand.
import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { RELEASE_STAGES, type Stage } from "../../../shared/contract/stages.ts";
import { startAnalysis } from "../../../shared/core/analysis/runs.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { reconcile } from "../../../shared/core/release/reconcile.ts";
import { ENTERED, given, NEW, OLD, podsOf } from "./given.ts";

type Situation = (state: { release: any; observed: any }) => unknown;

/** When it is, counted from entering the stage; what is special; and then the stage, the writes and the message. */
type Case = [when: string, after: number, situation: Situation, stage: Stage, writes: string[], message?: RegExp];

const asDesired: Situation = () => {};
const all =
  (...situations: Situation[]): Situation =>
  (state) =>
    situations.map((each) => each(state));
const status =
  (changes: object): Situation =>
  ({ release }) =>
    Object.assign(release.status, changes);
const seen =
  (changes: object): Situation =>
  ({ observed }) =>
    Object.assign(observed, changes);
const pods =
  (side: string, count: number, ready = count): Situation =>
  ({ observed }) =>
    Object.assign(observed[side], { status: podsOf(count, ready) });
const targetSpec =
  (changes: object): Situation =>
  ({ observed }) =>
    Object.assign(observed.target.spec, changes);
const rivals =
  (...releases: object[]): Situation =>
  ({ observed }) =>
    Object.assign(observed.preflight, { releases });

const paused: Situation = ({ release }) => Object.assign(release.spec, { paused: true });
const noDrain: Situation = ({ release }) => Object.assign(release.spec, { drain: 0 });
const waitingSinceEntry = status({ stuck: { since: iso(ENTERED) } });
const routePending = (given) => seen({ routes: [{ ...given.observed.routes[0], pending: "Not accepted." }] })(given);
const edited = targetSpec({ template: { ...OLD, metadata: { ...OLD.metadata, annotations: { edited: "yes" } } } });
const unpinned: Situation = ({ observed }) =>
  Object.assign(observed.services.find((each) => each.metadata.name === "web").spec, { selector: { app: "web" } });
const canaryGone: Situation = ({ observed }) =>
  Object.assign(observed, {
    canary: undefined,
    canaryPods: [],
    replicaSets: observed.replicaSets.slice(0, 1),
    services: observed.services.filter((each) => each.metadata.name === "web"),
  });
const measured =
  (verdict: string): Situation =>
  (state) => {
    state.release = startAnalysis(state.release, "analysis", ENTERED);
    state.release.status.analysis.metrics[0].verdict = verdict;
  };
const older = {
  kind: "Release",
  metadata: { name: "v1", namespace: "shop", uid: "older", creationTimestamp: iso(ENTERED - MINUTE) },
  spec: { target: { name: "web" } },
};
const succeeded = status({ ending: { phase: "Succeeded", reason: "It runs.", at: iso(ENTERED) } });
const DEADLINE = 10 * MINUTE;

// biome-ignore format: one case a line
const CASES: Record<Stage, Case[]> = {
  claim: [
    ["nothing is in the way", 0, asDesired, "mark", []],
    ["the preflight refused it", 0, seen({ preflight: { problem: "no such target", releases: [], replicaSets: [] } }), "done", [], /no such target/],
    ["it is paused", 0, paused, "claim", [], /Paused by request/],
    ["an older Release has the target", 0, rivals(older), "claim", ["interrupt Release v1"], /Waiting for Release v1/],
    ["the API server goes on refusing", DEADLINE, all(waitingSinceEntry, seen({ refusal: "forbidden" })), "unmark", [], /forbidden/],
  ],
  mark: [
    ["all is marked", 0, asDesired, "prepare", []],
    ["the canary is missing", 0, seen({ canary: undefined }), "mark", ["create Deployment web-canary"]],
    ["the canary has no ReplicaSet yet", 0, ({ observed }) => observed.replicaSets.pop(), "mark", [], /canary's ReplicaSet/],
    ["the route is gone", 0, seen({ routes: [] }), "remove", [], /route was deleted/],
  ],
  prepare: [
    ["the route has taken effect", 0, asDesired, "scale", []],
    ["it has not", 0, routePending, "prepare", [], /Not accepted/],
    ["it has not by the deadline", DEADLINE, all(routePending, waitingSinceEntry), "withdraw", [], /No progress in 10m/],
  ],
  scale: [
    ["the canary is ready", 0, asDesired, "shift", []],
    ["it is not", 0, pods("canary", 2, 1), "scale", [], /1 of 2 pods ready/],
    ["the target has grown", 0, targetSpec({ replicas: 8 }), "scale", ["rebase Deployment web-canary"]],
    ["the Release is paused", 0, paused, "scale", [], /Paused by request/],
  ],
  shift: [
    ["the route has taken effect", 0, asDesired, "pause", []],
    ["it has not", 0, routePending, "shift", [], /Not accepted/],
    ["the canary has lost its pods", 0, pods("canary", 2, 0), "shift", ["update HTTPRoute web"]],
  ],
  pause: [
    ["its time is not up", MINUTE - 1, asDesired, "pause", [], /Waiting until/],
    ["it is", MINUTE, asDesired, "analyze", []],
    ["a PROMOTE has ended it", 0, status({ orders: { pass: 1 } }), "analyze", []],
    ["a full PROMOTE has come", 0, status({ orders: { full: true } }), "promote", []],
    ["someone took the pin off", MINUTE, unpinned, "pause", ["update Service web"]],
    ["they did so for the sixth time", 0, all(unpinned, status({ repairs: Array(5).fill(iso(ENTERED)) })), "withdraw", [], /undone 6 times/],
    ["the template was edited", 0, edited, "withdraw", [], /was edited by/],
    ["the canary was deleted", 0, seen({ canary: undefined }), "withdraw", [], /canary.*was deleted/],
    ["the Release was deleted", 0, ({ release }) => Object.assign(release.metadata, { deletionTimestamp: iso(ENTERED) }), "withdraw", [], /Release was deleted/],
    ["nothing watched it for too long", 11 * MINUTE, status({ lastObservedAt: iso(ENTERED) }), "pause", [], /abort may have been lost/],
  ],
  analyze: [
    ["a metric is open", 0, measured("running"), "analyze", [], /Measuring restarts/],
    ["all have passed", 0, measured("passed"), "gate", []],
    ["one has failed", 0, measured("failed"), "withdraw", [], /Metric restarts failed/],
  ],
  gate: [
    ["the hook says yes", 0, seen({ finding: { kind: "answer", answer: { kind: "pass" } } }), "scale", []],
    ["it asks for time", 0, seen({ finding: { kind: "answer", answer: { kind: "askAgain" } } }), "gate", [], /Waiting for gate qa/],
    ["it has failed too often", 0, status({ gate: { failures: 2, detail: "no" } }), "withdraw", [], /Gate qa failed/],
  ],
  shrink: [
    ["the drain is not over", 29 * SECOND, asDesired, "shrink", [], /Draining/],
    ["the surplus pods are still there", 30 * SECOND, asDesired, "shrink", [], /Shrinking/],
    ["they have gone", 30 * SECOND, pods("canary", 1), "promote", []],
  ],
  promote: [
    ["the target has rolled", 0, asDesired, "withdraw", [], /Promoted/],
    ["it is rolling", 0, pods("target", 4, 2), "promote", [], /is rolling/],
    ["it still is at the deadline", DEADLINE, all(pods("target", 4, 2), waitingSinceEntry), "promote", [], /has stalled.*baton abort v2 -n shop/],
    ["it was edited meanwhile", 0, targetSpec({ template: { ...NEW, metadata: {} } }), "revert", [], /keeps that edit/],
    ["it was deleted", 0, seen({ target: undefined }), "revert", [], /was deleted/],
  ],
  revert: [
    ["the old pods are back", 0, asDesired, "withdraw", ["update Deployment web"]],
    ["they are not", 0, pods("target", 4, 1), "revert", [], /Undoing the promotion/],
    ["only the canary serves at the deadline", DEADLINE, all(pods("target", 4, 0), waitingSinceEntry), "revert", [], /Only the canary still serves/],
  ],
  withdraw: [
    ["traffic has left", 0, asDesired, "drain", []],
    ["the route has not taken effect", 0, routePending, "withdraw", [], /Not accepted/],
    ["it has not by the deadline", DEADLINE, all(routePending, waitingSinceEntry), "drain", []],
    ["the canary never had traffic", 0, status({ shifted: undefined }), "remove", []],
    ["there is no drain", 0, noDrain, "remove", []],
    ["there is none, and the route has not taken effect", 0, all(noDrain, routePending), "withdraw", [], /Not accepted/],
  ],
  drain: [
    ["it is not over", 29 * SECOND, asDesired, "drain", []],
    ["it is", 30 * SECOND, asDesired, "remove", []],
    ["someone took the pin off", 30 * SECOND, unpinned, "withdraw", ["update Service web"]],
  ],
  remove: [
    ["the route is the user's again", 0, asDesired, "remove", ["delete Deployment web-canary", "delete Service web-canary"]],
    ["that has not taken effect", 0, routePending, "remove", [], /Not accepted/],
    ["the canary's pods still run", 0, all(canaryGone, seen({ canaryPods: [{ metadata: { name: "new-1" } }] })), "remove", [], /pods to stop/],
    ["they have stopped", 0, canaryGone, "unmark", ["update Service web", "update Deployment web"]],
  ],
  unmark: [
    ["it was aborted", 0, canaryGone, "done", ["update HTTPRoute web", "update Service web", "update Deployment web"], /Aborted by request/],
    ["it has succeeded", 0, all(canaryGone, succeeded), "done", ["update HTTPRoute web", "update Service web", "update Deployment web"], /It runs/],
    ["a RESUME waits", 0, all(canaryGone, status({ orders: { retry: true } })), "claim", ["update HTTPRoute web", "update Service web", "update Deployment web"], /Retrying/],
  ],
  done: [["whatever happens", 0, seen({ target: undefined }), "done", []]],
};

describe.each(RELEASE_STAGES)("in stage %s", (stage) => {
  test.each(CASES[stage])("when %s", (_, after, situation, next, writes, message = /./) => {
    const state = given(stage, ENTERED + after);
    situation(state);
    const decision = reconcile(state.release, state.observed, ENTERED + after);
    expect({
      stage: decision.status.stage,
      writes: decision.effects.map(({ verb, object }) => `${verb} ${object.kind} ${object.metadata.name}`),
      message: decision.status.message,
    }).toEqual({ stage: next, writes, message: expect.stringMatching(message) });
  });
});
