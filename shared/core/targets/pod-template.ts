// What the drivers of all kinds with a pod template share.
import { badField } from "../../contract/problems.ts";
import { type Container, type KubeObject, type Labels, nameOf, type PodTemplate } from "../kubernetes/objects.ts";
import { pick } from "../kubernetes/values.ts";
import type { VersionDriver } from "./driver.ts";

export interface Templated extends KubeObject {
  readonly spec: { readonly template: PodTemplate };
}

/** The target with new images. Init containers are named like any other. */
export function withImages<T extends Templated>(target: T, images: Readonly<Record<string, string>>): T {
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

export function patchOnTemplate(template: object): object {
  return { spec: { template } };
}

export const templateVersions: Omit<VersionDriver, "heldVersion" | "holdsEdit" | "runningVersion"> = {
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

/** The labels and annotations that admission rewrote in a dry run. `patch` is what that asked to change in the template. */
export function rewrittenKeys(sent: PodTemplate, tried: PodTemplate, patch: Partial<PodTemplate> = {}): string[] {
  const entriesOf = ({ metadata }: Partial<PodTemplate>): Labels => ({ ...metadata?.labels, ...metadata?.annotations });
  const [before, after, asked] = [entriesOf(sent), entriesOf(tried), entriesOf(patch)];
  return Object.keys(before).filter((key) => key in after && ![before[key], asked[key]].includes(after[key]));
}

/** An edit that changes nothing that runs, for a dry run. */
export function withTrialEdit(template: PodTemplate): PodTemplate {
  const annotations = { ...template.metadata?.annotations, "baton.dev/trial": "" };
  return { ...template, metadata: { ...template.metadata, annotations } };
}

export function hasReadinessProbe({ spec }: PodTemplate): boolean {
  return spec.containers.some((each) => "readinessProbe" in each);
}
