import { badField } from "../../../contract/problems.ts";
import { type Container, type Deployment, nameOf, type PodTemplate } from "../../kubernetes/objects.ts";
import { pick } from "../../kubernetes/values.ts";
import { templateDigest, triggerStateOf } from "../../ownership/trigger-labels.ts";
import type { VersionDriver } from "../driver.ts";
import { stableReplicaSet } from "./stable.ts";
import { heldTemplate, runsWhatItHolds, templateOf } from "./templates.ts";

/** The Deployment with new images. Init containers are named like any other. */
export function withImages(target: Deployment, images: Readonly<Record<string, string>>): Deployment {
  const { template } = target.spec;
  const names = [...template.spec.containers, ...(template.spec.initContainers ?? [])].map(({ name }) => name);
  const unknown = Object.keys(images).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const message = `${nameOf(target)} has no container "${unknown}" (it has: ${names.join(", ")})`;
    throw badField(["spec", "change", "images", unknown], message);
  }
  const changed = (container: Container): Container =>
    Object.hasOwn(images, container.name) ? { ...container, image: images[container.name] } : container;
  const spec = {
    ...template.spec,
    containers: template.spec.containers.map(changed),
    initContainers: template.spec.initContainers?.map(changed),
  };
  return { ...target, spec: { ...target.spec, template: { ...template, spec } } };
}

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

function withoutRestart(template: PodTemplate): PodTemplate {
  const annotations = pick(template.metadata?.annotations, (key) => key !== RESTARTED_AT);
  return { ...template, metadata: { ...template.metadata, annotations } };
}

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

  patchable: (template) => template,
  portable: (template) => template,
  comparable: withoutRestart,
  chosen: withoutRestart,
  describe: ({ spec }: PodTemplate) => spec.containers.map(({ image }) => String(image)),

  rollbackSettings: ({ service, readinessTolerance }, { stable }) => ({
    service,
    readinessTolerance,
    change: { patch: { $patch: "replace", ...stable } },
  }),
};
