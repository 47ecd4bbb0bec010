// The parts of an HTTPRoute or GRPCRoute that Baton reads.
import type { KubeObject, ObjectCondition } from "../../../core/kubernetes/objects.ts";
import type { RuleList } from "../rules.ts";

interface Reference {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name: string;
  readonly port?: number;
}

export interface ParentRef extends Reference {
  readonly sectionName?: string;
}

export interface BackendRef extends Reference {
  readonly weight?: number;
  readonly filters?: readonly Filter[];
}

export interface ValueMatch {
  readonly type?: string;
  readonly name: string;
  readonly value: string;
}

export interface Match {
  readonly path?: { readonly type: string; readonly value: string };
  /** Text in an HTTPRoute. */
  readonly method?: string | { readonly type?: string; readonly service?: string; readonly method?: string };
  readonly headers?: readonly ValueMatch[];
  readonly queryParams?: readonly ValueMatch[];
}

export interface Filter {
  readonly type: string;
  readonly responseHeaderModifier?: { readonly add?: readonly { readonly name: string; readonly value: string }[] };
  readonly urlRewrite?: { readonly path?: { readonly type: string } };
  readonly requestMirror?: { readonly backendRef: Reference; readonly percent?: number };
}

export interface Rule {
  readonly name?: string;
  readonly matches?: readonly Match[];
  readonly filters?: readonly Filter[];
  readonly backendRefs?: readonly BackendRef[];
}

export interface GatewayRoute extends KubeObject {
  readonly spec: {
    readonly parentRefs?: readonly ParentRef[];
    readonly hostnames?: readonly string[];
    readonly rules?: readonly Rule[];
  };
  readonly status?: {
    readonly parents?: readonly {
      readonly parentRef: ParentRef;
      readonly controllerName?: string;
      readonly conditions?: readonly ObjectCondition[];
    }[];
  };
}

export type Rules = RuleList<Rule, Match, BackendRef>;

export function rulesOf(route: KubeObject): readonly Rule[] {
  return (route as GatewayRoute).spec.rules ?? [];
}

/** Whether a controller whose name begins so has reported on the route. */
export function isServedBy(route: KubeObject, controller: string): boolean {
  const parents = (route as GatewayRoute).status?.parents ?? [];
  return parents.some(({ controllerName }) => controllerName?.startsWith(controller));
}
