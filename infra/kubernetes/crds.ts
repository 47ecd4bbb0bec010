import { analysisTemplateSpec } from "../../shared/contract/analysis-template.ts";
import { campaignSpec } from "../../shared/contract/campaign-spec.ts";
import { campaignStatus } from "../../shared/contract/campaign-status.ts";
import { policySpec, policyStatus, TRIGGER_NEEDS } from "../../shared/contract/policy.ts";
import { releaseSpec } from "../../shared/contract/release-spec.ts";
import { releaseStatus } from "../../shared/contract/release-status.ts";
import { KINDS, type Kind } from "../../shared/core/kubernetes/kinds.ts";
import { digest } from "../../shared/core/kubernetes/values.ts";
import { TARGETS } from "../../shared/core/targets/index.ts";
import { type Manifest, manifest } from "./manifest.ts";
import { immutable, type Schema, structural } from "./structural.ts";

/** Tells whether an installed CRD is the one that this version of Baton would install. */
export const SCHEMA_ANNOTATION = "baton.dev/schema";

const UNTRIGGERED = Object.values(TARGETS).flatMap(({ kind, trigger }) => (trigger ? [] : kind.kind));

interface Definition {
  readonly description: string;
  readonly spec: Schema;
  readonly status?: Schema;
  readonly columns: readonly (readonly [name: string, type: string, jsonPath: string, priority?: number])[];
  /** Fields that a list can be filtered by, which keeps Baton's lists short however long the history is. */
  readonly selectable: readonly string[];
  readonly scope?: "Cluster";
}

function crd(
  { apiVersion, kind, plural }: Kind,
  { description, spec, status, columns, selectable, scope }: Definition,
): Manifest {
  const [group, name] = apiVersion.split("/");
  const version = {
    name,
    served: true,
    storage: true,
    subresources: status && { status: {} },
    selectableFields: selectable.length > 0 ? selectable.map((jsonPath) => ({ jsonPath })) : undefined,
    additionalPrinterColumns: [...columns, ["Age", "date", ".metadata.creationTimestamp"]].map(
      ([name, type, jsonPath, priority]) => ({ name, type, jsonPath, priority }),
    ),
    schema: { openAPIV3Schema: { type: "object", description, required: ["spec"], properties: { spec, status } } },
  };
  const names = { kind, plural, singular: kind.toLowerCase(), categories: ["baton"] };
  const metadata = { name: `${plural}.${group}`, annotations: { [SCHEMA_ANNOTATION]: digest(version) } };
  return manifest("CustomResourceDefinition", metadata, {
    spec: { group, names, scope: scope ?? "Namespaced", versions: [version] },
  });
}

export function crds(): Manifest[] {
  const template = {
    description: "Metrics that many Releases share.",
    spec: structural(analysisTemplateSpec),
    columns: [],
    selectable: [],
  };
  return [
    crd(KINDS.Release, {
      description: "One attempt to release one change. Finished Releases are the history.",
      spec: immutable(structural(releaseSpec), "Release"),
      status: structural(releaseStatus, true),
      columns: [
        ["Target", "string", ".spec.target.name"],
        ["Phase", "string", ".status.phase"],
        ["Step", "string", ".status.progress"],
        ["Weight", "number", ".status.weight.actual"],
        ["Message", "string", ".status.message", 1],
      ],
      selectable: [".spec.target.name", ".status.phase", ".status.archived"],
    }),
    crd(KINDS.Campaign, {
      description: "Releases that go out together, to many clusters, in waves.",
      spec: immutable(structural(campaignSpec), "Campaign"),
      status: structural(campaignStatus, true),
      columns: [
        ["Phase", "string", ".status.phase"],
        ["Wave", "string", ".status.progress"],
        ["Message", "string", ".status.message", 1],
      ],
      selectable: [".status.phase", ".status.archived"],
    }),
    crd(KINDS.ReleasePolicy, {
      description: "A target's standing settings.",
      spec: {
        ...structural(policySpec),
        "x-kubernetes-validations": [
          { rule: "!has(self.trigger) || has(self.strategy)", message: TRIGGER_NEEDS.strategy },
          ...UNTRIGGERED.map((kind) => ({
            rule: `!has(self.trigger) || self.target.?kind.orValue('') != '${kind}'`,
            message: TRIGGER_NEEDS[kind as keyof typeof TRIGGER_NEEDS],
          })),
        ],
      },
      // Helm and Flux take an object with no observedGeneration for ready.
      status: { ...structural(policyStatus, true), default: { observedGeneration: 0 } },
      columns: [
        ["Target", "string", ".spec.target.name"],
        ["Trigger", "string", ".spec.trigger"],
        ["Enforce", "boolean", ".spec.enforce"],
        ["Ready", "string", '.status.conditions[?(@.type=="Ready")].status'],
        ["Message", "string", '.status.conditions[?(@.type=="Ready")].message', 1],
      ],
      selectable: [".spec.target.name", ".spec.trigger"],
    }),
    crd(KINDS.AnalysisTemplate, template),
    crd(KINDS.ClusterAnalysisTemplate, { ...template, scope: "Cluster" }),
  ];
}
