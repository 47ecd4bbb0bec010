// The parts of a VirtualService that Baton reads.
import type { KubeObject } from "../../../core/kubernetes/objects.ts";

export interface Destination {
  readonly host: string;
  readonly subset?: string;
  readonly port?: { readonly number?: number };
}

export interface WeightedDestination {
  readonly destination: Destination;
  readonly weight?: number;
  readonly headers?: { readonly response?: { readonly add?: Readonly<Record<string, string>> } };
}

export interface Match {
  readonly headers?: Readonly<Record<string, { readonly exact?: string; readonly regex?: string }>>;
}

/** An http, tcp or tls route. */
export interface Rule {
  readonly name?: string;
  readonly match?: readonly Match[];
  readonly route?: readonly WeightedDestination[];
  readonly mirror?: Destination;
  readonly mirrorPercentage?: { readonly value: number };
}

/** Protocol Buffers write a 64-bit number as a string. */
type Generation = number | string;

export interface VirtualService extends KubeObject {
  readonly spec: { readonly http?: readonly Rule[]; readonly tcp?: readonly Rule[]; readonly tls?: readonly Rule[] };
  readonly status?: {
    readonly observedGeneration?: Generation;
    readonly conditions?: readonly {
      readonly type: string;
      readonly status: string;
      readonly message?: string;
      readonly observedGeneration?: Generation;
    }[];
    readonly validationMessages?: readonly {
      readonly level?: string;
      readonly type?: { readonly code?: string; readonly name?: string };
    }[];
  };
}
