// One upgrade may change a pod label and the selector that matches it. While the template is held, that selector would
// find no pod that serves. So the Services of an armed target keep a stand-in until all of its pods match the new one.

import { tryParseJson } from "../../contract/json.ts";
import { HASH_LABEL, type Labels, type Service, withMetadata } from "../kubernetes/objects.ts";
import { matchesSelector, pinned, selectorQuery, unpinnedSelector } from "../kubernetes/selectors.ts";
import { pick, same } from "../kubernetes/values.ts";
import { markOwners, unmanaged } from "../ownership/marks.ts";
import { type TriggerMode, templateDigest, triggerStateOf, withTriggerState } from "../ownership/trigger-labels.ts";

/** On an armed Service: the name of its target, and that target's own selector, which admission reads. */
export const FRONTS_ANNOTATION = "baton.dev/fronts";
export const POD_SELECTOR_ANNOTATION = "baton.dev/pod-selector";

/** `[what the owner wrote, its stand-in]`, as JSON. Admission writes it too. It is void once the selector is another. */
export const DEFERRED_ANNOTATION = "baton.dev/deferred-selector";

/** An armed target's pods, as its Services see them. */
export interface Fronted {
  readonly name: string;
  readonly mode: TriggerMode;
  readonly matchLabels: Labels;
  /** The labels of the template that it holds, and those of each version that runs. */
  readonly held: Labels | undefined;
  readonly running: readonly (Labels | undefined)[];
  /** Under a Release, a version that has stopped may yet come back. */
  readonly claimed: boolean;
}

export function frontedBy({ metadata }: Service): string | undefined {
  return metadata.annotations?.[FRONTS_ANNOTATION];
}

export function deferredSelector(service: Service): Labels | undefined {
  const note = tryParseJson(service.metadata.annotations?.[DEFERRED_ANNOTATION] ?? "");
  return Array.isArray(note) && same(note[1], unpinnedSelector(service)) ? note[0] : undefined;
}

/** The Service as the target's trigger wants it. One that reaches this target alone is armed; any other is left as it is. */
export function reaching(service: Service, pods: Fronted): Service {
  const present = unpinnedSelector(service);
  const deferred = deferredSelector(service);
  const wanted = deferred ?? present;
  const armed = frontedBy(service) === pods.name;
  const finds = (labels: Labels | undefined): boolean => matchesSelector({ matchLabels: wanted }, labels);
  const dedicated =
    Object.keys(pods.matchLabels).length > 0 && matchesSelector({ matchLabels: pods.matchLabels }, wanted);
  const findsAll = pods.running.every(finds);
  if (!armed && (frontedBy(service) || !dedicated || pods.claimed || !findsAll || !finds(pods.held))) return service;
  if (!present || !wanted || !dedicated) return disarmed(service);
  if (findsAll && !(deferred && pods.claimed)) return written(service, pods, wanted);
  if (finds(pods.held)) {
    const versions = [pods.held, ...pods.running];
    const common = pick(present, (key) => versions.every((labels) => labels?.[key] === present[key]));
    return written(service, pods, { ...common, ...pods.matchLabels }, wanted);
  }
  // The template that a deferred selector came with has been taken back. One that has not met its template yet waits.
  const outlived = triggerStateOf(service).taken === templateDigest(wanted) && !pods.claimed;
  return outlived ? written(service, pods, present) : service;
}

/** The Service with no trace of a trigger. It keeps a stand-in only if `pods` would be cut off without that. */
export function disarmed(service: Service, pods?: Pick<Fronted, "running">): Service {
  const deferred = deferredSelector(service);
  const safe = deferred && (pods?.running ?? []).every((labels) => matchesSelector({ matchLabels: deferred }, labels));
  const bare = withTriggerState(annotated(safe ? withSelector(service, deferred) : service, {}), {});
  return markOwners(service).length > 0 ? bare : unmanaged(bare);
}

function written(service: Service, { name, mode, matchLabels }: Fronted, selector: Labels, deferred?: Labels): Service {
  const unchanged = same(deferredSelector(service), deferred) && same(unpinnedSelector(service), selector);
  const note = unchanged ? service.metadata.annotations?.[DEFERRED_ANNOTATION] : JSON.stringify([deferred, selector]);
  const noted = annotated(withSelector(service, selector), {
    [FRONTS_ANNOTATION]: name,
    [POD_SELECTOR_ANNOTATION]: selectorQuery({ matchLabels }),
    ...(deferred && { [DEFERRED_ANNOTATION]: note }),
  });
  return withTriggerState(noted, { mode, taken: deferred && templateDigest(deferred) });
}

function withSelector(service: Service, selector: Labels): Service {
  return pinned({ ...service, spec: { ...service.spec, selector } }, service.spec.selector?.[HASH_LABEL]);
}

function annotated(service: Service, own: Labels): Service {
  const keys = [FRONTS_ANNOTATION, POD_SELECTOR_ANNOTATION, DEFERRED_ANNOTATION];
  const all = { ...service.metadata.annotations, ...own };
  return withMetadata(service, { annotations: pick(all, (key) => key in own || !keys.includes(key)) });
}
