// An Ingress as the AWS Load Balancer Controller reads it: backends that name actions, and actions in annotations.

import { tryParseJson } from "../../../contract/json.ts";
import type { Ingress } from "../ingress.ts";

/** A backend of the Ingress: a Service, or with the port `use-annotation` an action. */
export interface Path {
  readonly place: string;
  readonly name: string;
  readonly port: number | string | undefined;
}

export interface TargetGroup {
  readonly serviceName?: string;
  readonly servicePort?: number | string;
  readonly weight?: number;
  readonly [field: string]: unknown;
}

export interface ForwardAction {
  readonly forwardConfig: { readonly targetGroups: readonly TargetGroup[]; readonly [field: string]: unknown };
  readonly [field: string]: unknown;
}

export interface Forward {
  readonly annotation: string;
  readonly text: string;
  readonly action: ForwardAction;
  /** The controller ignores an action that no backend names. */
  readonly inUse: boolean;
}

export const ACTION_PREFIX = "alb.ingress.kubernetes.io/actions.";
export const USE_ANNOTATION = "use-annotation";

export function pathsOf({ spec }: Ingress): Path[] {
  const ofRules = (spec?.rules ?? []).flatMap(({ http }, rule) =>
    (http?.paths ?? []).map(({ backend }, path) => ({
      backend,
      place: `spec.rules[${rule}].http.paths[${path}].backend`,
    })),
  );
  return [{ backend: spec?.defaultBackend, place: "spec.defaultBackend" }, ...ofRules].flatMap(({ backend, place }) => {
    const service = backend?.service;
    return service ? { place, name: service.name, port: service.port?.name ?? service.port?.number } : [];
  });
}

/** The annotations that the Ingress's backends name, whether or not they exist. */
export function annotationsInUse(ingress: Ingress): string[] {
  return pathsOf(ingress).flatMap(({ name, port }) => (port === USE_ANNOTATION ? ACTION_PREFIX + name : []));
}

export function forwardsOf(ingress: Ingress): Forward[] {
  const inUse = annotationsInUse(ingress);
  return Object.entries(ingress.metadata.annotations ?? {}).flatMap(([annotation, text]) => {
    const action = annotation.startsWith(ACTION_PREFIX) ? parseForward(text) : undefined;
    return action ? { annotation, text, action, inUse: inUse.includes(annotation) } : [];
  });
}

export function forwardsInUse(ingress: Ingress): Forward[] {
  return forwardsOf(ingress).filter(({ inUse }) => inUse);
}

/** Undefined for any other action, and for text that the controller could not read either. */
export function parseForward(text: string): ForwardAction | undefined {
  const action = parseAction(text) as ForwardAction | null | undefined;
  const groups: unknown = action?.forwardConfig?.targetGroups;
  return action && Array.isArray(groups) && groups.every(isTargetGroup) ? action : undefined;
}

/** Checked by hand, which keeps the schema library out of the step functions' bundles. */
function isTargetGroup(value: unknown): boolean {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  const { serviceName = "", servicePort = 0, weight = 0 } = value as TargetGroup;
  const named = typeof serviceName === "string" && ["number", "string"].includes(typeof servicePort);
  return named && Number.isSafeInteger(weight) && weight >= 0;
}

/** Undefined if the text is not JSON. */
export function parseAction(text: string): unknown {
  return tryParseJson(text, withCamelCaseKeys);
}

export function withTargetGroups(action: ForwardAction, targetGroups: readonly TargetGroup[]): ForwardAction {
  return { ...action, forwardConfig: { ...action.forwardConfig, targetGroups: [...targetGroups] } };
}

export function isSticky({ forwardConfig }: ForwardAction): boolean {
  return Object(forwardConfig.targetGroupStickinessConfig).enabled === true;
}

export function withGroupStickiness(action: ForwardAction, targetGroupStickinessConfig: unknown): ForwardAction {
  return { ...action, forwardConfig: { ...action.forwardConfig, targetGroupStickinessConfig } };
}

/** The controller takes `ForwardConfig` as well as `forwardConfig`, and a null as a field left out. */
function withCamelCaseKeys(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const entries = Object.entries(value).filter(([, each]) => each !== null);
  return Object.fromEntries(entries.map(([key, each]) => [key.charAt(0).toLowerCase() + key.slice(1), each]));
}
