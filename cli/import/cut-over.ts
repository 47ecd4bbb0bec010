// Steps that more than one tool's cut-over has.

import { ROUTERS } from "../../shared/adapters/routers/index.ts";
import type { PolicySpec } from "../../shared/contract/policy.ts";
import { routeRefs } from "../../shared/core/model/settings.ts";
import type { Conversion, CutOverStep } from "./conversion.ts";

export const SETTLE: CutOverStep = {
  action:
    "Wait until no release is under way, make sure that the manifests hold what is live, and suspend GitOps sync.",
};

export function routeToService(spec: PolicySpec, service: string | undefined): CutOverStep[] {
  return routeRefs(spec, "").map(({ router, name }) => {
    const route = `${ROUTERS[router].kind.kind} ${name}`;
    const action = `Save ${route}, then make ${service ? `Service ${service}` : "the stable subset"} its only backend for this workload.`;
    return { action, undo: `apply the saved ${route}` };
  });
}

export function applyOutput({ kubectl }: Conversion, { target }: PolicySpec): CutOverStep {
  return {
    action: `Apply the output: ${kubectl} apply -f OUTPUT`,
    undo: `${kubectl} delete releasepolicy ${target.name}`,
  };
}

export const COMMIT: CutOverStep = {
  action: "Put the output and these edits in your manifests in place of the old objects, and resume GitOps sync.",
  undo: "revert that commit, then undo the steps above from last to first",
};
