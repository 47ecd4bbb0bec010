import type { KubeRequest, KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import type { KubeObject, Pod } from "../../sandbox/objects.ts";
import { isMap } from "../json.ts";
import { customResource, type Resource } from "../resources.ts";
import type { Store } from "../store.ts";
import type { DeleteOptions } from "./deletion.ts";
import { type Eviction, evict } from "./eviction.ts";
import { failure, invalid, invalidValue, notFound } from "./failures.ts";
import { listing } from "./listing.ts";
import { mergePatch, PatchError, strategicPatch } from "./patches.ts";
import type { Draft } from "./revise.ts";
import { type Call, unmetPrecondition, type Writer } from "./writer.ts";

export interface Api {
  readonly store: Store;
  readonly writer: Writer;
}

// The look-ahead keeps /namespaces/NAME/status a subresource of the namespace.
const PATH =
  /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?!\/status$))?\/([^/]+)(?:\/([^/]+)(?:(\/status)|(\/eviction))?)?$/;
const VERBS = { POST: "create", PUT: "update", PATCH: "patch", DELETE: "delete" } as const;
const MERGE = "application/merge-patch+json";
const STRATEGIC = "application/strategic-merge-patch+json";
const APPLY = "application/apply-patch+yaml";
const NO_SUCH_PATH = failure(404, "the server could not find the requested resource");

/** Answers one request as an API server would. */
export function route({ store, writer }: Api, request: KubeRequest, sender: string): KubeResponse {
  const { method, query = {}, body } = request;
  const [, core, apiVersion = core, namespace, plural, name, status, eviction] = PATH.exec(request.path) ?? [];
  if (!apiVersion || !plural) return NO_SUCH_PATH;
  const resource = store.catalog.at(apiVersion, plural) ?? improvise(store, apiVersion, plural, namespace, body);
  if (status && !resource.statusSubresource) return NO_SUCH_PATH;
  if (eviction && (resource.kind !== "Pod" || method !== "POST")) return NO_SUCH_PATH;
  const before = name ? store.find(resource, namespace, name) : undefined;
  if (method === "GET") {
    if (!name) return listing(store, resource, namespace, query);
    return before ? { status: 200, body: before } : notFound(resource, name);
  }
  const call: Call = {
    actor: query.fieldManager ?? sender,
    verb: VERBS[method],
    subresource: status ? "status" : undefined,
    dryRun: query.dryRun === "All",
  };
  if (method !== "DELETE" && !isMap(body)) return failure(400, "the request body must be a JSON object");
  if (eviction && name)
    return before ? evict(store, writer, before as Pod, body as Eviction, call) : notFound(resource, name);
  const creates = name ? request.contentType === APPLY && !before && !status : method === "POST";
  if (creates) return create(writer, resource, namespace, body as Draft, call);
  if (!name || method === "POST")
    return failure(405, "the server does not allow this method on the requested resource");
  if (!before) return notFound(resource, name);
  if (method === "PUT") return replace(writer, resource, before, body as Draft, call);
  return method === "PATCH" ? patch(writer, resource, before, request, call) : remove(writer, before, request, call);
}

/** Any resource is served without a CRD. The first object that is sent says what its kind is called. */
function improvise(store: Store, apiVersion: string, plural: string, namespace: string | undefined, body: unknown) {
  const kind = isMap(body) && body.apiVersion === apiVersion ? body.kind : undefined;
  const resource = customResource(apiVersion, String(kind ?? ""), { plural, namespaced: namespace !== undefined });
  return kind ? store.catalog.add(resource) : resource;
}

function create(writer: Writer, resource: Resource, namespace: string | undefined, draft: Draft, call: Call) {
  if (!resource.kind) return failure(400, "Object 'Kind' is missing");
  if (resource.namespaced !== (namespace !== undefined)) return NO_SUCH_PATH;
  if (namespace && (draft.metadata?.namespace ?? namespace) !== namespace) {
    return failure(400, "the namespace of the provided object does not match the namespace sent on the request");
  }
  return writer.create(resource, namespace, draft, call);
}

function replace(writer: Writer, resource: Resource, before: KubeObject, draft: Draft, call: Call): KubeResponse {
  const { name = "", uid, resourceVersion } = draft.metadata ?? {};
  if (name !== before.metadata.name) {
    return failure(
      400,
      `the name of the object (${name}) does not match the name on the URL (${before.metadata.name})`,
    );
  }
  if (resource.custom && !resourceVersion) {
    return invalid(resource, name, invalidValue("metadata.resourceVersion", 0, "must be specified for an update"));
  }
  return unmetPrecondition(resource, before, { preconditions: { uid } }) ?? writer.update(before, draft, call);
}

function patch(writer: Writer, resource: Resource, before: KubeObject, request: KubeRequest, call: Call): KubeResponse {
  const { contentType, body } = request;
  const isStrategic = contentType === STRATEGIC && !resource.custom;
  if (!isStrategic && contentType !== MERGE && contentType !== APPLY) {
    return failure(415, `the body of the request was in an unknown format: ${contentType}`);
  }
  try {
    return writer.update(before, (isStrategic ? strategicPatch : mergePatch)(before, body) as Draft, call);
  } catch (error) {
    if (error instanceof PatchError) return failure(500, error.message);
    throw error;
  }
}

/** The API server reads the options from the query only where there is no body. */
function remove(writer: Writer, before: KubeObject, { body, query }: KubeRequest, call: Call): KubeResponse {
  const options: DeleteOptions = body ?? {
    propagationPolicy: query?.propagationPolicy,
    gracePeriodSeconds: query?.gracePeriodSeconds ? Number(query.gracePeriodSeconds) : undefined,
    dryRun: call.dryRun ? ["All"] : undefined,
  };
  return writer.delete(before, options, { ...call, dryRun: options.dryRun?.includes("All") });
}
