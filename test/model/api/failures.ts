import type { KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import { groupOf, type Resource } from "../resources.ts";

/** What is wrong with one field of an object. */
export interface Flaw {
  readonly field: string;
  readonly message: string;
}

const REASONS: Readonly<Record<number, string>> = {
  400: "BadRequest",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  415: "UnsupportedMediaType",
  422: "Invalid",
  429: "TooManyRequests",
};

export function failure(code: number, message: string, details?: object, reason = REASONS[code]): KubeResponse {
  const body = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason, details, code };
  return { status: code, body };
}

export function messageOf({ body }: KubeResponse): string {
  return (body as { message: string }).message;
}

export function notFound(resource: Resource, name: string): KubeResponse {
  return failure(404, `${describe(resource, name)} not found`, detailsOf(resource, name));
}

export function alreadyExists(resource: Resource, name: string): KubeResponse {
  return failure(409, `${describe(resource, name)} already exists`, detailsOf(resource, name), "AlreadyExists");
}

export function conflict(resource: Resource, name: string, why: string): KubeResponse {
  const message = `Operation cannot be fulfilled on ${describe(resource, name)}: ${why}`;
  return failure(409, message, detailsOf(resource, name));
}

export function forbidden(resource: Resource, name: string, why: string, code = 403): KubeResponse {
  return failure(code, `${describe(resource, name)} is forbidden: ${why}`, detailsOf(resource, name));
}

export function namespaceTerminating(resource: Resource, name: string, namespace: string): KubeResponse {
  const why = `unable to create new content in namespace ${namespace} because it is being terminated`;
  const message = `namespace ${namespace} is being terminated`;
  const causes = [{ reason: "NamespaceTerminating", message, field: "metadata.namespace" }];
  return failure(403, `${describe(resource, name)} is forbidden: ${why}`, { ...detailsOf(resource, name), causes });
}

export function invalid(resource: Resource, name: string, flaw: Flaw): KubeResponse {
  const message = `${qualified(resource.kind, resource)} "${name}" is invalid: ${flaw.field}: ${flaw.message}`;
  const causes = [{ reason: "FieldValueInvalid", ...flaw }];
  return failure(422, message, { ...detailsOf(resource, name), kind: resource.kind, causes });
}

export function invalidValue(field: string, value: unknown, why: string): Flaw {
  return { field, message: `Invalid value: ${JSON.stringify(value)}: ${why}` };
}

export function detailsOf(resource: Resource, name: string): object {
  return { name, group: groupOf(resource), kind: resource.plural };
}

function describe(resource: Resource, name: string): string {
  return `${qualified(resource.plural, resource)} "${name}"`;
}

function qualified(noun: string, resource: Resource): string {
  const group = groupOf(resource);
  return group ? `${noun}.${group}` : noun;
}
