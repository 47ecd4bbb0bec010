// What only the cluster can say about a Release's traffic before any of it moves.
import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus, isRefusal, isUnauthorized } from "../../adapters/kube/errors.ts";
import { selectorSwapProblem } from "../../adapters/routers/target-groups.ts";
import { badField } from "../../contract/problems.ts";
import { kindOf } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf, withMetadata } from "../../core/kubernetes/objects.ts";
import type { Preflight, Proposal } from "../../core/model/preflight.ts";
import { isRouted } from "../../core/model/settings.ts";
import { needsPin } from "../../core/model/steps.ts";
import { validateClaim } from "../../core/release/preflight/validate.ts";
import { routeShapes, type TrialWrite } from "../../core/traffic/preflight.ts";

/** Has the API server and its admission judge every shape that a route will take. */
export async function tryRouteShapes(kube: KubeClient, proposal: Proposal, preflight: Preflight): Promise<void> {
  const { backends, identical } = validateClaim(proposal, preflight);
  for (const trial of backends && !identical ? routeShapes(proposal, preflight, backends) : []) {
    await dryRun(kube, trial).catch((error) => {
      if (!isRefusal(error)) throw error;
      const fix = isUnauthorized(error) ? "; run baton install" : "";
      const problem = `the API server refuses ${nameOf(trial.object)} as this step needs it: ${error.message}${fix}`;
      throw badField(["spec", "strategy", "canary", "steps", trial.step], problem);
    });
  }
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
