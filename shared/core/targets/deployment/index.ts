import { KINDS } from "../../kubernetes/kinds.ts";
import type { Deployment } from "../../kubernetes/objects.ts";
import { rule } from "../../kubernetes/rbac.ts";
import type { TargetDriver } from "../driver.ts";
import { patchOnTemplate, withImages } from "../pod-template.ts";
import { chooseServices } from "../services.ts";
import { sharedConfigWarnings } from "../shared-config.ts";
import { deploymentCanary } from "./canary.ts";
import { clearRevisions, deploymentHold } from "./hold.ts";
import { keepOnePod } from "./kept-pod.ts";
import { describePods, validateDeployment } from "./preflight.ts";
import { trialRevision } from "./promotion.ts";
import { roomWarnings } from "./room.ts";
import { ownRollout } from "./stable.ts";
import { noteStamps } from "./templates.ts";
import { deploymentTrigger, pausedAdvice } from "./trigger.ts";
import { deploymentVersions } from "./versions.ts";

/** A Deployment is held by a pause, and its canary is a second Deployment beside it. */
export const deploymentDriver: TargetDriver = {
  kind: KINDS.Deployment,
  shortNames: ["deploy", "deployment"],
  rights: [
    // Patch is for the dry run of a change.
    rule("apps", "deployments", "get list watch create update patch delete"),
    // Create and update are for a hand-over. Delete is for one with no ready pod that would run in place of another.
    rule("apps", "replicasets", "list watch create update delete"),
    // Update is for keepCanary, which relabels one pod.
    rule("", "pods", "list watch update"),
  ],
  touchedServices(proposal, target: Deployment, found) {
    const { main, also, preview } = chooseServices(proposal, target, found);
    return [main, ...also, preview].filter((service) => service !== undefined);
  },
  patchOnTarget: patchOnTemplate,
  validate: validateDeployment,
  ...deploymentVersions,
  ...deploymentHold,
  pods: {
    ...deploymentCanary,
    withImages,
    ownRollout,
    describe: describePods,
    planWarnings: sharedConfigWarnings,
    roomWarnings,
    keepPod: keepOnePod,
    clearRevisions,
    trialRevision,
    noteStamps,
  },
  trigger: deploymentTrigger,
  borrowedField: "revisionHistoryLimit",
  remains: { advice: pausedAdvice },
};
