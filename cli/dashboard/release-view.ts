import { differences } from "../../shared/core/kubernetes/differences.ts";
import { describeTarget, type Release } from "../../shared/core/model/release.ts";
import { metricsOf } from "../output/release.ts";
import { stepProgress } from "../output/steps.ts";
import type { Change, Common, ReleaseDetail } from "./api.ts";
import { recordOf } from "./summary.ts";

const IMAGE = /^spec\.(?:containers|initContainers)\[([^\]]+)\]\.image$/;

export function releaseDetail(release: Release): Omit<ReleaseDetail, keyof Common> {
  const { weight, pods, attempt, warnings = [] } = release.status;
  return {
    kind: "Release",
    target: describeTarget(release),
    warnings,
    weight,
    pods,
    attempt,
    changes: changesOf(release),
    steps: stepProgress(release).map((step, index) => ({
      ...step,
      metrics: step.began === undefined ? [] : metricsOf(release, index).map(recordOf),
    })),
    background: metricsOf(release, undefined).map(recordOf),
  };
}

/** Any field but an image may hold a secret, as env and args often do, so it is only named. */
function changesOf({ status: { templates } }: Release): Change[] {
  return (templates ? differences(templates.stable, templates.next) : []).map(({ path, from, to }) => {
    const container = IMAGE.exec(path)?.[1];
    return container ? { field: container, from: String(from), to: String(to) } : { field: path };
  });
}
