import { routersOf } from "../../shared/adapters/routers/index.ts";
import { config as configSchema } from "../../shared/contract/config.ts";
import { dnsLabel, objectName } from "../../shared/contract/fields.ts";
import { parse } from "../../shared/contract/parse.ts";
import { type PolicySpec, policySpec } from "../../shared/contract/policy.ts";
import { BadInput, refusalBy } from "../../shared/contract/problems.ts";
import { type AnalysisTemplate, resolveStrategy } from "../../shared/core/analysis/templates.ts";
import { targetKind } from "../../shared/core/model/release.ts";
import { checkJobs } from "../../shared/core/release/jobs/checks.ts";
import { checkSpec } from "../../shared/core/release/preflight/rules.ts";
import { checkQueries } from "../../shared/core/release/variables.ts";
import { driverOf } from "../../shared/core/targets/index.ts";
import { catalogFor } from "../../shared/engine/observe/providers.ts";
import { convertArgo } from "./argo/rollout.ts";
import { Connections } from "./connections.ts";
import { Conversion, type Converter, type CutOverStep, type Draft } from "./conversion.ts";
import { convertFlagger } from "./flagger/canary.ts";
import { convertKruise } from "./kruise/rollout.ts";
import type { Manifest } from "./manifests.ts";
import { Templates } from "./templates.ts";
import { checkDaemonSet } from "./workload.ts";

export interface Converted {
  readonly title: string;
  /** Empty if not even a part could be carried over. */
  readonly objects: readonly object[];
  readonly gaps: readonly string[];
  readonly notes: readonly string[];
  readonly cutOver: readonly CutOverStep[];
}

export interface Imported {
  readonly converted: readonly Converted[];
  readonly config: Connections["config"];
  /** Objects of the other tools that nothing in the file refers to. */
  readonly unused: readonly string[];
}

const CONVERTERS = new Map<string, Converter>([
  ["argoproj.io/Rollout", convertArgo],
  ["flagger.app/Canary", convertFlagger],
  ["rollouts.kruise.io/Rollout", convertKruise],
]);

const GROUPS = [...CONVERTERS.keys()].map((key) => key.split("/")[0]);

const UNHELD_EDITS =
  "a DaemonSet has no trigger, so Kubernetes rolls an edit of its template out with no steps; put the change in a Release instead";

export function convertAll(file: readonly Manifest[], namespace: string | undefined): Imported {
  const connections = new Connections();
  const templates = new Templates();
  const used = new Set<Manifest>();
  const targets = new Map<string, string>();
  const converted = file.flatMap((manifest) => {
    const converter = converterFor(manifest);
    if (!converter) return [];
    const conversion = new Conversion(manifest, file, { connections, templates }, namespace);
    const result = convert(conversion, converter, targets);
    for (const each of conversion.opened.keys()) used.add(each);
    return [result];
  });
  const unused = file
    .filter((manifest) => GROUPS.includes(manifest.group) && !used.has(manifest))
    .map(({ kind, name, describe }) =>
      describe([], `${kind} ${name} is not imported: it is no Rollout or Canary, and none uses it`),
    );
  return { converted, config: connections.config, unused };
}

function converterFor({ group, kind, describe }: Manifest): Converter | undefined {
  const converter = CONVERTERS.get(`${group}/${kind}`);
  if (converter || !/^(rollout|canary)$/i.test(kind)) return converter;
  throw new BadInput(describe(["apiVersion"], `this ${kind} is none of: ${[...CONVERTERS.keys()].join(", ")}`));
}

function convert(conversion: Conversion, converter: Converter, targets: Map<string, string>): Converted {
  const { root, manifest, findings } = conversion;
  root.at("metadata", "name").need(objectName);
  root.at("metadata", "namespace").read(dnsLabel);
  const draft = converter(conversion);
  if (draft) conversion.refuseUnread();
  if (draft?.spec.target.kind === "DaemonSet") checkDaemonSet(conversion, draft.spec.target);
  const objects = draft && isFirst(conversion, draft.spec, targets) ? objectsOf(conversion, draft) : [];
  return {
    title: `${manifest.kind} ${[conversion.namespace, manifest.name].filter(Boolean).join("/")}`,
    objects,
    gaps: [...findings.gaps],
    notes: [...findings.notes.values()],
    cutOver: draft && objects.length > 0 ? draft.cutOver : [],
  };
}

/** `targets` has the kind of each earlier target. A policy takes its target's name, so two kinds cannot share one. */
function isFirst({ namespace, root }: Conversion, spec: PolicySpec, targets: Map<string, string>): boolean {
  const key = `${namespace}/${spec.target.name}`;
  const [earlier, kind] = [targets.get(key), targetKind(spec)];
  if (!earlier) targets.set(key, kind);
  else if (earlier === kind) root.refuse(`an earlier object also releases ${kind} ${spec.target.name}`);
  else
    root.refuse(
      `the policy of ${earlier} ${spec.target.name} has that name too; import this object by itself, and rename its policy`,
    );
  return !earlier;
}

function objectsOf(conversion: Conversion, { spec: drafted, deployment, templates = [] }: Draft): object[] {
  const { root, namespace, findings } = conversion;
  const { target, ...settings } = findings.gaps.size > 0 ? heldForReview(drafted) : drafted;
  const trigger = driverOf({ spec: { target } }).trigger && "onTemplateChange";
  if (!trigger)
    root.note(
      target.kind === "DaemonSet"
        ? UNHELD_EDITS
        : "an edit of a Service starts nothing by itself; follow it with baton start",
    );
  const spec: PolicySpec = { target, trigger, ...settings };
  const refusal = refusalBy(() => check(spec, templates, conversion.connections));
  if (refusal) return root.refuse(`Baton would refuse the policy: ${refusal.replaceAll("\n", "; ")}`) ?? [];
  const policy = {
    apiVersion: "baton.dev/v1",
    kind: "ReleasePolicy",
    metadata: { name: target.name, namespace },
    spec,
  };
  return [...(deployment ? [deployment] : []), ...templates, policy];
}

/** A field that was left out may have been a check, so the policy waits for a manual promotion. */
function heldForReview(spec: PolicySpec): PolicySpec {
  const { blueGreen } = spec.strategy ?? {};
  const manual = { ...blueGreen, autoPromotionEnabled: false, autoPromotionSeconds: undefined };
  return { ...spec, holdBeforePromotion: true, ...(blueGreen && { strategy: { blueGreen: manual } }) };
}

function check(drafted: PolicySpec, templates: readonly AnalysisTemplate[], { config }: Connections): void {
  const written = parse(policySpec, drafted, ["spec"]);
  const resolvedStrategy = resolveStrategy(written, templates, driverOf({ spec: written }).pods !== undefined);
  const spec = { ...written, resolvedStrategy };
  checkSpec(spec);
  checkQueries(spec, catalogFor(parse(configSchema, config)), spec.service !== undefined, routersOf({ spec }));
  checkJobs({ spec }, { services: [], hasCanaryService: spec.service !== undefined });
}
