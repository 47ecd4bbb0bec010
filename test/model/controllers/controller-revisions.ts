// How a StatefulSet or a DaemonSet keeps its templates.
import type { Pod } from "../../sandbox/objects.ts";
import { canonical, equal } from "../json.ts";
import type { ControllerRevision, DaemonSet, StatefulSet } from "../kinds.ts";
import type { Client } from "./controller.ts";
import { hashOf } from "./revisions.ts";

export const REVISION_LABEL = "controller-revision-hash";
const STATEFUL_HASH_LABEL = "controller.kubernetes.io/hash";

export function revisionLabelOf({ metadata }: Pod | ControllerRevision): string | undefined {
  return metadata.labels?.[REVISION_LABEL];
}

/** Oldest first. */
export function historyOf(client: Client, owner: StatefulSet | DaemonSet): ControllerRevision[] {
  const history = client.store.dependentsOf(owner).filter(({ kind }) => kind === "ControllerRevision");
  return (history as ControllerRevision[]).sort((a, b) => a.revision - b.revision);
}

/** The revision of the owner's template, which is made, or renumbered as the newest. Undefined if that is refused. */
export function updateRevisionOf(client: Client, owner: StatefulSet | DaemonSet): ControllerRevision | undefined {
  const { template } = owner.spec;
  const history = historyOf(client, owner);
  const newest = history.at(-1);
  const revision = (newest?.revision ?? 0) + 1;
  const known = history.findLast(
    ({ data: { spec } }) =>
      equal(template.spec, spec.template.spec) && equal(template.metadata, spec.template.metadata),
  );
  if (known) return known === newest ? known : client.update(known, { ...known, revision });
  const hash = hashOf(canonical(template));
  const labels = {
    ...template.metadata?.labels,
    [owner.kind === "StatefulSet" ? STATEFUL_HASH_LABEL : REVISION_LABEL]: hash,
  };
  const metadata = { name: `${owner.metadata.name}-${hash}`, labels, annotations: owner.metadata.annotations };
  const draft = { metadata, revision, data: { spec: { template: { $patch: "replace", ...template } } } };
  const { status, body } = client.createFor(owner, "apps/v1", "ControllerRevision", draft);
  return status === 201 ? (body as ControllerRevision) : undefined;
}
