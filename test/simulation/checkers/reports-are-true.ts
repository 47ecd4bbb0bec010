import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { replacementOf } from "../../../shared/core/release/status/replaced.ts";
import { driverFor } from "../../../shared/core/targets/index.ts";
import { type Change, newVersionOf } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { versionOf } from "../scenarios/manifests.ts";
import type { Checker } from "../simulation.ts";
import { runningVersions } from "./rollouts.ts";

const OUTSIDE_CHANGES = ["template", "traffic", "marks", "deletion", "scale", "namespace"] as const;

export function reportsAreTrue(): Checker {
  return {
    guarantee: "9 reports are true",
    afterWrite(change) {
      const { object, before, entry, by } = change;
      if (object.kind !== "Release" || !entry || !by) return undefined;
      const was = (before as StoredRelease | undefined)?.status;
      const is = entry.release.status;
      if (is?.ending?.phase !== "Succeeded") return undefined;
      if (!was?.ending) return neverRan(change, newVersionOf(entry));
      return is.phase === "Succeeded" && was.phase !== "Succeeded"
        ? predecessorUntold(change, newVersionOf(entry))
        : undefined;
    },
    atEnd: misread,
  };
}

/** A Release that claims nothing holds no lock, so another, or the sweep, may have moved the target on since it looked. */
function neverRan({ app, by, entry }: Change, version = ""): string | undefined {
  const swept = Object.values(app.target?.metadata.labels ?? {}).some((mark) => mark.startsWith("swept."));
  const promoting = swept || app.releases.some(({ status }) => status?.claim?.promoting);
  const raced = !entry?.release.status?.claim && promoting;
  if (raced || app.meddledSince(by?.startedAt ?? 0, ...OUTSIDE_CHANGES)) return undefined;
  // Exception: a version stays stable while the steps of a later Release have replaced every pod.
  const tried = app.releases.some(
    ({ status }) => status?.claim && status.stage !== "done" && versionOf(status.templates?.stable) === version,
  );
  if (tried && app.shape.inPlace && !entry?.release.status?.claim) return undefined;
  return runningVersions(app).includes(version) ? undefined : `it succeeded, and the target does not run ${version}`;
}

function predecessorUntold({ app, by }: Change, version: string | undefined): string | undefined {
  const untold = app.releases.find(({ status }) => {
    const earlier = status?.phase === "Succeeded" && Date.parse(status.stageSince) < (by?.startedAt ?? 0) - 1000;
    return earlier && status.claim && !status.replaced && versionOf(status.templates?.next) !== version;
  });
  return untold && `Release ${untold.metadata.name} does not say that ${version} has replaced it`;
}

/** What the command line and the dashboard make of each Succeeded Release, against what serves. */
function misread(app: App): string | undefined {
  const running = runningVersions(app);
  if (running.length !== 1 || app.meddledSince(0, "marks", "deletion", "traffic")) return undefined;
  // As they do, it reads what serves behind a held edit from the revisions.
  const target = app.target as never;
  const driver = app.target && driverFor(target);
  const revisions = {
    replicaSets: app.replicaSetsOf(app.target),
    controllerRevisions: app.list("ControllerRevision"),
    pods: app.list("Pod"),
  } as never;
  const serving =
    driver?.pods && driver.holdsEdit(target, app.releases) ? driver.runningVersion(target, revisions) : undefined;
  const wrong = app.releases.find((release) => {
    const { phase, templates } = release.status ?? {};
    const saidToRun = phase === "Succeeded" && !replacementOf(release, target, app.releases, serving);
    return saidToRun && versionOf(templates?.next) !== running[0];
  });
  return wrong && `Release ${wrong.metadata.name} is reported to run, and ${running[0]} does`;
}
