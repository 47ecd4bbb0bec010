import { badField } from "../../../contract/problems.ts";
import type { Templates } from "../../../contract/release-status.ts";
import { checkAnalyses, lagsOf } from "../../analysis/checks.ts";
import { isDeleting, isService } from "../../kubernetes/objects.ts";
import type { Preflight, Proposal } from "../../model/preflight.ts";
import { describeTarget } from "../../model/release.ts";
import { isBatonsOwn } from "../../ownership/marks.ts";
import { assessDeployment } from "../../targets/deployment/preflight.ts";
import { assessService } from "../../targets/service/preflight.ts";
import type { ValidClaim } from "../../traffic/preflight.ts";

/** Checks a Release against the cluster. Throws BadInput for one that must be refused. */
export function validateClaim(proposal: Proposal, preflight: Preflight, attempt = 1): ValidClaim {
  const { target } = preflight;
  const refusal = (cause: string): Error => badField("spec.target.name", `${describeTarget(proposal)} ${cause}`);
  if (!target) throw refusal("does not exist; check the name, the namespace and the cluster");
  if (isDeleting(target)) throw refusal("is being deleted");
  if (isBatonsOwn(target)) throw refusal("is the canary of another Release; name its original");
  const valid = isService(target)
    ? assessService(proposal, target, preflight)
    : assessDeployment(proposal, target, preflight, attempt);
  const { claim, identical, templates } = valid;
  checkSize(proposal, templates);
  checkAnalyses(proposal.spec, preflight.catalog, identical || isService(target) || claim.services.length > 0);
  return { ...valid, claim: { ...claim, lags: lagsOf(proposal.spec, preflight.catalog) } };
}

/** etcd stores 1.5 MiB in one object. The rest is room for the history, the analyses and the metadata. */
const MAX_STORED_KIB = 1280;

/** The status keeps each version whole, for an abort and a rollback. */
function checkSize(proposal: Proposal, templates: Templates): void {
  const size = Math.ceil(Buffer.byteLength(JSON.stringify([proposal.spec, templates])) / 1024);
  if (size <= MAX_STORED_KIB) return;
  const cause = `the old and new versions of ${describeTarget(proposal)} and this spec take ${size} KiB together`;
  throw badField(
    "spec.target.name",
    `${cause}, and a Release can store ${MAX_STORED_KIB} KiB; move bulk data to a ConfigMap`,
  );
}
