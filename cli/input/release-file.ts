import { distance } from "fastest-levenshtein";
import * as z from "zod";
import { TEMPLATE_KINDS, templateDocument } from "../../shared/contract/analysis-template.ts";
import { campaignSpec } from "../../shared/contract/campaign-spec.ts";
import { annotations, choice, dnsLabel, fields, labels, objectName } from "../../shared/contract/fields.ts";
import { MAX_REQUEST_BYTES } from "../../shared/contract/limits.ts";
import { parse } from "../../shared/contract/parse.ts";
import { type PolicySpec, policySpec } from "../../shared/contract/policy.ts";
import { BadInput, badField } from "../../shared/contract/problems.ts";
import { releaseSpec } from "../../shared/contract/release-spec.ts";
import type { CampaignStart, StartRequest } from "../../shared/contract/requests.ts";
import type { AnalysisTemplate } from "../../shared/core/analysis/templates.ts";
import { pick } from "../../shared/core/kubernetes/values.ts";
import { checkWindows } from "../../shared/core/model/windows.ts";
import { say } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import { type InputDocument, type InputFile, within } from "./documents.ts";

/** What the API server adds, so that the output of `kubectl get` can be read back. */
const SERVER_FIELDS = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "managedFields",
  "finalizers",
  "ownerReferences",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
];

/** A copy of the document as it once was, which would mislead the next `kubectl apply`. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

const fileMetadata = fields({
  name: objectName,
  namespace: dnsLabel.optional(),
  labels: labels.optional(),
  annotations: annotations.optional(),
  ...Object.fromEntries(SERVER_FIELDS.map((name) => [name, z.unknown().optional()])),
});

const releaseDocument = fields({
  apiVersion: choice(["baton.dev/v1"]),
  kind: choice(["Release"]),
  metadata: fileMetadata,
  spec: releaseSpec,
  status: z.unknown().optional(),
});

const campaignDocument = fields({ ...releaseDocument.shape, kind: choice(["Campaign"]), spec: campaignSpec });

const policyDocument = fields({ ...releaseDocument.shape, kind: choice(["ReleasePolicy"]), spec: policySpec });

function isTemplate({ value }: InputDocument): boolean {
  const { kind, apiVersion }: Record<string, unknown> = Object(value);
  return apiVersion === "baton.dev/v1" && TEMPLATE_KINDS.some((each) => each === kind);
}

/** A misspelt kind or apiVersion counts as Baton's, so that it is refused and not passed over. */
function isOwn(input: InputDocument): boolean {
  const { kind, apiVersion }: Record<string, unknown> = Object(input.value);
  if (kind === "ReleasePolicy" || isTemplate(input)) return false;
  const group = typeof apiVersion === "string" && apiVersion.includes("/") ? apiVersion.split("/")[0] : undefined;
  const isOwnKind = kind === "Release" || kind === "Campaign";
  return group === "baton.dev" || (isOwnKind && (group === undefined || distance(group, "baton.dev") <= 4));
}

/** The Releases and Campaigns of the files, in order. Other documents may share the files, and are not applied. */
export function ownDocuments({ terminal }: Session, read: readonly InputFile[]): InputDocument[] {
  const own = read.flatMap(({ inputs }) => inputs.filter(isOwn));
  if (own.length === 0) {
    const [only, second] = read.flatMap(({ inputs }) => inputs);
    if (only && !second) return [only];
    throw new BadInput(
      `${read.map(({ file }) => file).join(", ")}: it holds no Release (apiVersion: baton.dev/v1, kind: Release)`,
    );
  }
  for (const { file, inputs } of read) {
    const others = inputs.filter((input) => !isOwn(input)).length;
    if (others > 0) say(terminal.stderr, `Note: the other documents of ${file} (${others}) are not applied.`);
    if (inputs.length === 0) say(terminal.stderr, `Note: ${file} is empty.`);
  }
  return own;
}

export interface PolicyItem {
  readonly title: string;
  readonly input: InputDocument;
  readonly namespace: string;
  readonly name: string;
  readonly spec: PolicySpec;
  /** Those of the same files that it can name. */
  readonly templates: readonly AnalysisTemplate[];
}

/** The ReleasePolicies of files that hold no Release or Campaign. */
export async function readPolicies(session: Session, files: readonly InputFile[]): Promise<PolicyItem[]> {
  const inputs = files.flatMap((file) => file.inputs);
  if (inputs.some(isOwn)) return [];
  const templates: AnalysisTemplate[] = [];
  for (const input of inputs.filter(isTemplate))
    templates.push(await within(input, () => parse(templateDocument, input.value)));
  const policies = inputs
    .filter(({ value }) => Object(value).kind === "ReleasePolicy")
    .map((input) =>
      within(input, () => {
        const { metadata, spec } = parse(policyDocument, input.value);
        const namespace = namespaceFor(session, metadata.namespace);
        const visible = templates.filter((each) => (each.metadata.namespace ?? namespace) === namespace);
        const { name } = metadata;
        return { title: `ReleasePolicy ${namespace}/${name}`, input, namespace, name, spec, templates: visible };
      }),
    );
  return Promise.all(policies);
}

function namespaceFor({ options, namespace }: Session, written: string | undefined): string {
  if (written === undefined || options.namespace === undefined || written === options.namespace)
    return written ?? namespace;
  throw badField(
    "metadata.namespace",
    `is "${written}", but --namespace is "${options.namespace}"; give one, or make them agree`,
  );
}

/** The START request that a Release or Campaign document stands for. */
export function startRequestOf(session: Session, input: InputDocument): Promise<StartRequest | CampaignStart> {
  return within(input, () => {
    const isCampaign = /^campaign$/i.test(String(Object(input.value).kind));
    const document = isCampaign ? parse(campaignDocument, input.value) : parse(releaseDocument, input.value);
    const { metadata, spec } = document;
    checkWindows(spec.windows, ["spec", "windows"]);
    const { name } = metadata;
    const namespace = namespaceFor(session, metadata.namespace);
    const request = {
      action: "START",
      cluster: session.cluster,
      namespace,
      name,
      labels: metadata.labels,
      annotations: pick(metadata.annotations, (key) => key !== LAST_APPLIED),
      ...(document.kind === "Campaign" ? { kind: document.kind, spec: document.spec } : { spec: document.spec }),
    } as const;
    if (Buffer.byteLength(JSON.stringify(request)) <= MAX_REQUEST_BYTES) return request;
    throw badField("spec", `is larger than ${MAX_REQUEST_BYTES / 1024} KiB; move bulk data to a ConfigMap`);
  });
}
