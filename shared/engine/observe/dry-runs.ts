// What only the cluster can say about a Release's routes, Jobs and Services before any is written.

import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus, isRefusal, isUnauthorized } from "../../adapters/kube/errors.ts";
import { selectorSwapProblem } from "../../adapters/routers/target-groups.ts";
import { badField, type FieldPath } from "../../contract/problems.ts";
import { kindOf } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf, withMetadata } from "../../core/kubernetes/objects.ts";
import { hasJobs } from "../../core/model/analyses.ts";
import type { Preflight, Proposal } from "../../core/model/preflight.ts";
import { isRouted } from "../../core/model/settings.ts";
import { needsPin } from "../../core/model/steps.ts";
import { trialJobs } from "../../core/release/jobs/checks.ts";
import { validateClaim } from "../../core/release/preflight/validate.ts";
import { routeShapes, type TrialWrite } from "../../core/traffic/preflight.ts";

/** Has the API server and its admission judge every Job, and every shape that a route will take. */
export async function tryWrites(kube: KubeClient, proposal: Proposal, preflight: Preflight): Promise<void> {
  if (!isRouted(proposal.spec) && !hasJobs(proposal.spec)) return;
  const { backends } = validateClaim(proposal, preflight);
  const refusing =
    (path: FieldPath, what: string) =>
    (error: unknown): never => {
      if (!isRefusal(error)) throw error;
      throw badField(
        path,
        `the API server refuses ${what}: ${error.message}${isUnauthorized(error) ? "; run baton install" : ""}`,
      );
    };
  for (const trial of backends ? routeShapes(proposal, preflight, backends) : []) {
    const step = ["spec", "strategy", "canary", "steps", trial.step];
    await dryRun(kube, trial).catch(refusing(step, `${nameOf(trial.object)} as this step needs it`));
  }
  for (const [path, job] of trialJobs(proposal))
    await kube.create(job, { dryRun: true, strict: true }).catch(refusing(path, "the Job"));
}

/** A conflict on a create is with an earlier Release's copy, and on an update with the route's controller. */
async function dryRun(kube: KubeClient, { verb, object, step }: TrialWrite, tries = 3): Promise<void> {
  try {
    await kube[verb](object, { dryRun: true });
  } catch (error) {
    if (!hasStatus(error, 409) || tries === 1) throw error;
    const { metadata } = (await kube.get(kindOf(object), object.metadata.namespace, object.metadata.name)) ?? object;
    const current = withMetadata(object, { resourceVersion: metadata.resourceVersion });
    await dryRun(kube, { verb: metadata.resourceVersion ? "update" : verb, object: current, step }, tries - 1);
  }
}

/** Refuses to point a Service at the canary alone where a load balancer would lose all of its targets over that. */
export async function checkSelectorSwap(
  kube: KubeClient,
  proposal: Proposal,
  services: readonly KubeObject[],
): Promise<void> {
  if (isRouted(proposal.spec) || !needsPin(proposal)) return;
  const preview = proposal.spec.strategy?.blueGreen?.previewService;
  const names = services.map(({ metadata }) => metadata.name).filter((name) => name !== preview);
  const problem = await selectorSwapProblem(kube, proposal.metadata.namespace, names);
  if (problem) throw badField("spec.strategy", problem);
}
