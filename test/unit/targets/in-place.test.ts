// Pods in states that the model cluster does not have.

import { describe, expect, test } from "vitest";
import { MINUTE } from "../../../shared/contract/duration.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import * as daemonSet from "../../../shared/core/targets/daemon-set/evictions.ts";
import { revivesRejected } from "../../../shared/core/targets/in-place/workload.ts";
import * as statefulSet from "../../../shared/core/targets/stateful-set/partition.ts";

const NOW = Date.UTC(2030, 0, 1);
const revision = (hash: string) => ({
  template: { spec: { containers: [{ name: "app", image: hash }] } },
  hashes: [hash],
});
const [stable, next] = [revision("v1"), revision("v2")];

function pod(name: string, { hash = "v1", ready = true, container = {}, metadata = {} } = {}) {
  const conditions = [{ type: "Ready", status: ready ? "True" : "False" }];
  return {
    metadata: { name, labels: { "controller-revision-hash": hash }, ...metadata },
    spec: { nodeName: name },
    status: { phase: "Running", conditions, containerStatuses: [{ name: "app", ready, ...container }] },
  };
}

function workload(kind: string, pods: object[], strategy: object, status: object) {
  const spec = { replicas: pods.length, template: next.template, updateStrategy: strategy };
  const target = { kind, metadata: { name: "db", namespace: "shop" }, spec, status };
  return { target, pods, stable, strategy, allBudgets: [], now: NOW };
}

const names = ({ removals }) => removals.map(({ metadata }) => metadata.name);

describe("a StatefulSet whose members are all unready", () => {
  const REBOOTED = { state: { running: {} }, lastState: { terminated: { reason: "Unknown", exitCode: 255 } } };
  const CRASHING = { state: { waiting: { reason: "CrashLoopBackOff" } } };
  const promote = (container: object, highest: string) => {
    const pods = ["v1", "v1", highest].map((hash, index) => pod(`db-${index}`, { hash, ready: false, container }));
    const found = workload("StatefulSet", pods, { type: "RollingUpdate" }, { currentRevision: "v1" });
    return names(statefulSet.advance(found, { next, pods: "all" }));
  };

  test("loses none over a restart of long ago", () => expect(promote(REBOOTED, "v1")).toEqual([]));

  test("loses none that may be crashing over a new member", () => expect(promote(CRASHING, "v2")).toEqual([]));

  test("has them replaced if they crash by themselves", () =>
    expect(promote(CRASHING, "v1")).toEqual(["db-2", "db-1", "db-0"]));
});

test.for([
  [{ type: "RollingUpdate" }, 1, true],
  [{ type: "RollingUpdate" }, 0, false],
  [{ type: "RollingUpdate", rollingUpdate: { partition: 0 } }, 1, false],
  [{ type: "RollingUpdate", rollingUpdate: { partition: 1 } }, 0, true],
  [{ type: "OnDelete" }, 1, false],
] as const)("under %j with %i pods last counted on a rejected current revision, a new pod gets it: %s", (row) => {
  const [strategy, currentReplicas, expected] = row;
  const found = workload("StatefulSet", [], strategy, { currentRevision: "v2", currentReplicas });
  expect(revivesRejected({ heldRevision: statefulSet.currentRevision }, found)).toBe(expected);
});

describe("a DaemonSet of ten", () => {
  const step = (first: object, strategy: object, wanted: number) => {
    const pods = [first, ...Array.from({ length: 9 }, (_, index) => pod(`node-${index + 1}`))];
    return names(
      daemonSet.advance(workload("DaemonSet", pods, strategy, { desiredNumberScheduled: 10 }), { next, pods: wanted }),
    );
  };
  const THREE_AT_ONCE = { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 3 } };

  test("removes no pod while the list of revisions lacks the new one", () => {
    const found = workload("DaemonSet", [pod("node-0", { hash: "v2", ready: false })], THREE_AT_ONCE, {});
    expect(names(daemonSet.advance(found, { next: { ...next, hashes: [] }, pods: "all" }))).toEqual([]);
  });

  test("passes over a node that is down", () => {
    expect(step(pod("node-0", { ready: false, container: { ready: true } }), THREE_AT_ONCE, 1)).toEqual(["node-1"]);
  });

  test.for([
    [0, []],
    [MINUTE, ["node-1"]],
  ])("with a pod that is %i ms past its grace period goes on with %j", ([late, expected]) => {
    const stopping = pod("node-0", { metadata: { deletionTimestamp: iso(NOW - late) } });
    expect(step(stopping, THREE_AT_ONCE, 1)).toEqual(expected);
  });

  test.for([
    [undefined, 1],
    [0, 1],
    ["30%", 3],
  ])("under OnDelete with maxUnavailable %s replaces %i at once", ([maxUnavailable, expected]) => {
    expect(step(pod("node-0"), { type: "OnDelete", rollingUpdate: { maxUnavailable } }, 10)).toHaveLength(expected);
  });
});
