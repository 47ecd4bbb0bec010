import { serviceNamed } from "../../kubernetes/endpoints.ts";
import { KINDS } from "../../kubernetes/kinds.ts";
import { serviceCopyName } from "../../kubernetes/names.ts";
import type { TargetDriver } from "../driver.ts";
import { checkServiceSpec, validateService } from "./preflight.ts";
import { PRIMARY_LABEL, serviceHold } from "./primary.ts";
import { serviceVersions } from "./versions.ts";

/** A Service has no pods of its own: a route splits between two copies of it, `-primary` and `-canary`. */
export const serviceDriver: TargetDriver = {
  kind: KINDS.Service,
  shortNames: ["svc", "service"],
  // Every kind needs the rights on Services, so they are not listed here.
  rights: [],
  checkSpec: checkServiceSpec,
  touchedServices: ({ spec }, _, found) =>
    [serviceNamed(found, serviceCopyName(spec.target.name, "primary")) ?? []].flat(),
  patchOnTarget: (patch) => patch,
  validate: validateService,
  ...serviceVersions,
  ...serviceHold,
  remains: { labels: PRIMARY_LABEL, advice: () => "a route sends traffic to it; point that back, then delete it" },
};
