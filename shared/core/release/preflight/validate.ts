import { badField } from "../../../contract/problems.ts";
import type { Templates } from "../../../contract/release-status.ts";
import { lagsOf } from "../../analysis/checks.ts";
import { isDeleting } from "../../kubernetes/objects.ts";
import { matchesSelector } from "../../kubernetes/selectors.ts";
import { jsonBytes } from "../../kubernetes/values.ts";
import type { Target } from "../../model/observed.ts";
import type { Preflight, Proposal, ValidClaim } from "../../model/preflight.ts";
import { asFound } from "../../model/preflight.ts";
import { describeTarget, mainServiceOf } from "../../model/release.ts";
import { isBatonsOwn } from "../../ownership/marks.ts";
import { driverOf } from "../../targets/index.ts";
import { checkRoutes } from "../../traffic/preflight.ts";
import { autoscalerOf } from "../autoscaling.ts";
import { frontsOf } from "../fronts.ts";
import { checkJobs } from "../jobs/checks.ts";
import { checkQueries } from "../variables.ts";

/** Checks a Release against the cluster. Throws BadInput for one that must be refused. */
export function validateClaim(proposal: Proposal, preflight: Preflight, attempt = 1): ValidClaim {
  const { target } = preflight;
  const refusal = (cause: string): Error => badField("spec.target.name", `${describeTarget(proposal)} ${cause}`);
  if (!target) throw refusal("does not exist; check the name, the namespace and the cluster");
  if (isDeleting(target)) throw refusal("is being deleted");
  if (isBatonsOwn(target)) throw refusal("is the canary of another Release; name its original");
  const driver = driverOf(proposal);
  const services = frontsOf({ ...preflight, target }, preflight.services);
  const validated = driver.validate(proposal, target, { ...preflight, services }, attempt);
  const valid = withNeighbours(validated, proposal, target, preflight);
  const { claim, identical, templates, backends } = valid;
  const { routes, catalog } = preflight;
  const warnings = [...valid.warnings, ...(backends ? checkRoutes(proposal, preflight, backends) : [])];
  checkSize(proposal, templates);
  const hasService = identical || !driver.pods || mainServiceOf(claim) !== undefined;
  const routers = routes.map(({ router }) => router);
  checkQueries(proposal.spec, catalog, hasService, routers);
  const { backends: routed, tested, previewService } = { ...claim, ...valid.reach };
  const { matchLabels } = driver.pods?.describe(target) ?? {};
  checkJobs(proposal, { services, matchLabels, hasCanaryService: (routed ?? tested ?? previewService) !== undefined });
  const [route, ...more] = routes.map(({ object }) => asFound(object, { spec: (object as Target).spec }));
  const found = { ...valid.found, route, moreRoutes: more.length > 0 ? more : undefined };
  return { ...valid, warnings, found, claim: { ...claim, lags: lagsOf(proposal.spec, catalog) } };
}

/** Notes the budgets and the autoscaler that will count the canary's pods. */
function withNeighbours(
  valid: ValidClaim,
  proposal: Proposal,
  target: Target,
  { budgets, autoscalers }: Preflight,
): ValidClaim {
  const pods = valid.claim.canary ? driverOf(proposal).pods?.describe(target) : undefined;
  if (!pods) return valid;
  const counting = (budgets ?? []).filter(({ spec }) => spec.selector && matchesSelector(spec.selector, pods.labels));
  const blind = budgets === null || autoscalers === null;
  const warning =
    "Baton may not read disruption budgets and autoscalers, so it cannot allow for them; run baton install.";
  const claim = {
    ...valid.claim,
    budgets: counting.length > 0 ? counting.map(({ metadata }) => metadata.name) : undefined,
    autoscaler: autoscalerOf(target, pods.replicas, autoscalers ?? []),
  };
  return { ...valid, claim, warnings: blind ? [...valid.warnings, warning] : valid.warnings };
}

/** etcd stores 1.5 MiB in one object. The rest is room for the history, the analyses and the metadata. */
const MAX_STORED_KIB = 1280;

/** The status keeps each version whole, for an abort and a rollback. */
function checkSize(proposal: Proposal, templates: Templates): void {
  const size = Math.ceil(jsonBytes([proposal.spec, templates]) / 1024);
  if (size <= MAX_STORED_KIB) return;
  const cause = `the old and new versions of ${describeTarget(proposal)} and this spec take ${size} KiB together`;
  throw badField(
    "spec.target.name",
    `${cause}, and a Release can store ${MAX_STORED_KIB} KiB; move bulk data to a ConfigMap`,
  );
}
