import type { KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import { type KubeObject, keyOf } from "../../sandbox/objects.ts";
import type { Resource } from "../resources.ts";
import { hasFields, parseSelector, selects } from "../selectors.ts";
import type { Store } from "../store.ts";
import { failure } from "./failures.ts";
import { Cursor } from "./watching.ts";

export type Query = Readonly<Record<string, string | undefined>>;

/** One page of a collection, in the order of etcd's keys, or a watch on it. */
export function listing(store: Store, resource: Resource, namespace: string | undefined, query: Query): KubeResponse {
  const matchExpressions = parseSelector(query.labelSelector);
  const fields = parseSelector(query.fieldSelector);
  if (!matchExpressions || !fields) return failure(400, "unable to parse requirement");
  const labels = { matchExpressions };
  const selected = (object: KubeObject) => selects(labels, object.metadata.labels) && hasFields(fields, object);
  if (query.watch) {
    if (!Number(query.resourceVersion)) return failure(400, "the model cluster watches only from a version");
    const inScope = ({ kind, metadata }: KubeObject) =>
      kind === resource.kind && (namespace === undefined || metadata.namespace === namespace);
    const wanted = (object: KubeObject) => inScope(object) && selected(object);
    return { status: 200, body: new Cursor(store, Number(query.resourceVersion), wanted) };
  }
  const resumeAfter = query.continue;
  const matches = store
    .findAll(resource, namespace)
    .filter(selected)
    .filter(({ metadata }) => !resumeAfter || keyOf(metadata) > resumeAfter)
    .sort(byKey);
  const items = matches.slice(0, Number(query.limit) || undefined);
  const last = items.length < matches.length ? items.at(-1) : undefined;
  const metadata = { resourceVersion: store.version, continue: last && keyOf(last.metadata) };
  return { status: 200, body: { apiVersion: resource.apiVersion, kind: `${resource.kind}List`, metadata, items } };
}

function byKey({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  const isFirst = a.namespace === b.namespace ? a.name < b.name : keyOf(a) < keyOf(b);
  return isFirst ? -1 : 1;
}
