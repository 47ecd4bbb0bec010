import { differences } from "../../shared/core/kubernetes/differences.ts";
import { containerAt, imageChanges } from "../../shared/core/model/images.ts";
import { describeTarget, type Release } from "../../shared/core/model/release.ts";
import { metricsOf } from "../output/release.ts";
import { stepProgress } from "../output/steps.ts";
import type { Change, Common, ReleaseDetail } from "./api.ts";
import { recordOf } from "./summary.ts";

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
function changesOf(release: Release): Change[] {
  const { templates } = release.status;
  const others = (templates ? differences(templates.stable, templates.next) : []).filter(
    ({ path }) => !containerAt(path),
  );
  return [
    ...imageChanges(release).map(({ container, from, to }) => ({ field: container, from, to })),
    ...others.map(({ path }) => ({ field: path })),
  ];
}
