import type { Deployment } from "../../kubernetes/objects.ts";
import { templateDigest, triggerStateOf } from "../../ownership/trigger-labels.ts";
import type { VersionDriver } from "../driver.ts";
import { templateVersions } from "../pod-template.ts";
import { stableReplicaSet } from "./stable.ts";
import { heldTemplate, runsWhatItHolds, templateOf } from "./templates.ts";

export const deploymentVersions: VersionDriver = {
  heldVersion: heldTemplate,

  holdsEdit(target: Deployment) {
    const { stable } = triggerStateOf(target);
    const editedAtZero =
      !target.status?.replicas && stable !== undefined && stable !== templateDigest(heldTemplate(target));
    return target.spec.paused === true && (!runsWhatItHolds(target) || editedAtZero);
  },

  runningVersion(target: Deployment, found) {
    const stable = stableReplicaSet(found, target);
    return stable && templateOf(stable, target);
  },

  ...templateVersions,
};
