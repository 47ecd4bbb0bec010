import type { PolicySpec } from "../../shared/contract/policy.ts";
import type { AnalysisTemplate } from "../../shared/core/analysis/templates.ts";
import type { Connections } from "./connections.ts";
import { Field, type Findings } from "./field.ts";
import type { Manifest } from "./manifests.ts";
import type { Templates } from "./templates.ts";

export interface CutOverStep {
  readonly action: string;
  readonly undo?: string;
}

/** What a converter makes of one object. */
export interface Draft {
  readonly spec: PolicySpec;
  readonly deployment?: object;
  readonly templates?: readonly AnalysisTemplate[];
  readonly cutOver: readonly CutOverStep[];
}

/** Gives nothing if there is no target that Baton could release, having refused the field that says so. */
export type Converter = (conversion: Conversion) => Draft | undefined;

/** Fields of any object that say nothing about how a release goes. */
const HARMLESS = [
  // What the object is, which is how it was found.
  ["apiVersion"],
  ["kind"],
  ["metadata", "name"],
  ["metadata", "namespace"],
  ["metadata", "labels"],
  // What the API server and the controller write.
  ["status"],
  ...["uid", "resourceVersion", "generation", "creationTimestamp", "selfLink"].map((key) => ["metadata", key]),
  ...["managedFields", "finalizers", "ownerReferences"].map((key) => ["metadata", key]),
];

/** Annotations that are settings of the other tools. Any other is the user's own. */
const SETTING = /^(rollouts\.kruise\.io|([\w.-]+\.)?flagger\.app)\//;

export const EVENTS_IN_CONFIG = "Baton's events go where the config says; add a sink under events there";

/** What all conversions of one import add to. */
type Shared = Pick<Conversion, "connections" | "templates">;

/** One Rollout or Canary on its way to a policy, with the templates that it refers to. */
export class Conversion {
  readonly findings: Findings = { gaps: new Set(), notes: new Map() };
  readonly opened = new Map<Manifest, Field>();
  readonly manifest: Manifest;
  readonly namespace: string | undefined;
  readonly connections: Connections;
  readonly templates: Templates;
  readonly root: Field;
  readonly #file: readonly Manifest[];

  constructor(manifest: Manifest, file: readonly Manifest[], { connections, templates }: Shared, namespace?: string) {
    this.manifest = manifest;
    this.namespace = manifest.namespace ?? namespace;
    this.connections = connections;
    this.templates = templates;
    this.#file = file;
    this.root = this.open(manifest);
  }

  /** The start of a command line for this object's namespace. */
  get kubectl(): string {
    return this.namespace ? `kubectl -n ${this.namespace}` : "kubectl";
  }

  /** An object without a namespace may be applied to any, so it matches when no other does. */
  find(kind: string, name: string, namespace = this.namespace): Manifest | undefined {
    const named = this.#file.filter((each) => each.kind === kind && each.name === name);
    const exact = named.filter((each) => each.namespace === namespace);
    const loose = named.filter((each) => each.namespace === undefined || namespace === undefined);
    // Of two copies, the later is what applying the file would leave.
    return exact.at(-1) ?? (loose.length === 1 ? loose[0] : undefined);
  }

  /** The file's objects of this kind that may be in the same namespace. */
  neighbours(kind: string): Manifest[] {
    return this.#file.filter((each) => each.kind === kind && (each.namespace ?? this.namespace) === this.namespace);
  }

  /** From now on, each field of the manifest must be accounted for. */
  open(manifest: Manifest): Field {
    const root = this.opened.get(manifest) ?? Field.root(manifest, this.findings);
    this.opened.set(manifest, root);
    for (const path of HARMLESS) root.at(...path).take();
    for (const annotation of root.at("metadata", "annotations").entries()) {
      if (annotation.key.startsWith("notifications.argoproj.io/")) annotation.waive(EVENTS_IN_CONFIG);
      else if (!SETTING.test(annotation.key)) annotation.take();
    }
    return root;
  }

  refuseUnread(): void {
    for (const field of [...this.opened.values()].flatMap((root) => root.unread())) {
      field.refuse("Baton has nothing like it, or it is misspelt");
    }
  }
}
