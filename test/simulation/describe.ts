import { HASH_LABEL } from "../../shared/core/kubernetes/objects.ts";
import type { StoredRelease } from "../../shared/core/model/release.ts";
import { markOn, markOwners } from "../../shared/core/ownership/marks.ts";
import { triggerStateOf } from "../../shared/core/ownership/trigger-labels.ts";
import { weightsOf } from "../fixtures/routes.ts";
import { REVISION_LABEL } from "../model/controllers/controller-revisions.ts";
import { type Deployment, isReady, type PodDisruptionBudget, type Service, type StatefulSet } from "../model/kinds.ts";
import type { KubeObject, Pod } from "../sandbox/objects.ts";
import { nodeFor } from "../sandbox/pod-status.ts";
import { STRATEGY_ANNOTATION } from "./in-place/admission.ts";
import type { Change } from "./ledger.ts";
import { versionOf } from "./scenarios/manifests.ts";

/** A write as a line of the transcript. Undefined for one that changes nothing worth reading. */
export function describeChange({ app, object, before, after }: Change): string | undefined {
  const state = after ? stateOf(after) : "gone";
  const hidden = ["EndpointSlice", "ReplicaSet", "ControllerRevision", !app.shape.inPlace && "Pod"];
  if (hidden.includes(object.kind)) return undefined;
  if (before && state === stateOf(before)) return undefined;
  return `${object.kind} ${app.namespace}/${object.metadata.name}: ${state}`;
}

function stateOf(object: KubeObject): string {
  const { deletionTimestamp, finalizers } = object.metadata;
  const marks = markOwners(object).map((owner) => `[${owner.slice(0, 4)} ${markOn(object, owner)}]`);
  const words = [deletionTimestamp && "deleting", finalizers && "finalizer", ...contentOf(object), ...marks];
  return words.filter(Boolean).join(" ");
}

function contentOf(object: KubeObject): unknown[] {
  switch (object.kind) {
    case "Release": {
      const { metadata, spec, status } = object as StoredRelease;
      const { phase, stage, step = "", abortedAt, message, history = [] } = status ?? {};
      const last = history.at(-1);
      const command = last?.type === "command" && `(${last.action} ${last.id} ${last.result})`;
      const progress = status ? [phase, `${stage}${step}`, abortedAt && "fenced", command, `"${message}"`] : [];
      return [`[${metadata.uid.slice(0, 4)}]`, spec.paused && "paused", ...progress];
    }
    case "Deployment": {
      const { spec, status } = object as Deployment;
      const size = `${status.readyReplicas ?? 0}/${spec.replicas} ready`;
      const restart = spec.template.metadata?.annotations?.restartedAt?.slice(-4);
      return [
        versionOf(object),
        restart && `restart ${restart}`,
        spec.paused && "paused",
        size,
        `${status.updatedReplicas ?? 0} updated`,
      ];
    }
    case "StatefulSet":
    case "DaemonSet": {
      const { metadata, spec, status } = object as StatefulSet;
      const { type, rollingUpdate } = spec.updateStrategy;
      const restart = spec.template.metadata?.annotations?.restartedAt?.slice(-4);
      return [
        versionOf(object),
        restart && `restart ${restart}`,
        type === "OnDelete" || !rollingUpdate ? type : JSON.stringify(rollingUpdate),
        spec.replicas !== undefined && `x${spec.replicas} current=${status.currentRevision}`,
        status.observedGeneration !== metadata.generation && "unobserved",
        metadata.annotations?.[STRATEGY_ANNOTATION] && "borrowed",
        triggerStateOf(object).mode,
      ];
    }
    case "Pod": {
      const pod = object as Pod;
      const node = pod.spec.affinity && `on ${nodeFor(pod.spec)}`;
      return [versionOf(pod), pod.metadata.labels?.[REVISION_LABEL], node, isReady(pod) ? "ready" : "unready"];
    }
    case "PodDisruptionBudget": {
      const { observedGeneration, disruptionsAllowed, disruptedPods = {} } = (object as PodDisruptionBudget).status;
      return observedGeneration ? [`allows ${disruptionsAllowed}`, ...Object.keys(disruptedPods)] : [];
    }
    case "Service": {
      const { selector } = (object as Service).spec;
      const hash = selector?.[HASH_LABEL] ?? selector?.[REVISION_LABEL];
      return [versionOf(object), hash ? `pinned to ${hash}` : "open"];
    }
    case "DestinationRule":
    case "ReleasePolicy":
      return [JSON.stringify(object.spec)];
    case "ControllerRevision":
    case "EndpointSlice":
    case "ReplicaSet":
      return [];
    default:
      return [weightsOf(object).join(" | "), /irror/.test(JSON.stringify(object.spec)) && "mirrored"];
  }
}
