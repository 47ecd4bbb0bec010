import { dnsLabel, flag } from "../../../shared/contract/fields.ts";
import type { PolicySpec } from "../../../shared/contract/policy.ts";
import type { AnalysisTemplate } from "../../../shared/core/analysis/templates.ts";
import type { Conversion, Draft } from "../conversion.ts";
import type { Field } from "../field.ts";
import { childOf } from "../manifests.ts";
import { goDuration, podMetadata, routerSettings, strategyField, targetOf, whole } from "../values.ts";
import { analysisOf, type Context } from "./analysis.ts";
import { argoCutOver } from "./cut-over.ts";
import { routersOf, standingRoutes, stickinessOf } from "./router.ts";
import { stepsOf } from "./steps.ts";

type Settings = Omit<PolicySpec, "target">;

/** Written by tools about the Rollout itself, and untrue of a new Deployment. */
const BOOKKEEPING = /^(kubectl\.kubernetes\.io|(rollout|notifications|argo-rollouts)\.argoproj\.io)\/|\/tracking-id$/;

const DEPLOYMENT_FIELDS = ["replicas", "selector", "minReadySeconds", "revisionHistoryLimit"];

export function convertArgo(conversion: Conversion): Draft | undefined {
  const source = conversion.root.at("spec");
  const reference = source.at("workloadRef");
  const target = reference.present ? targetOf(reference) : { name: conversion.manifest.name };
  if (!target) return undefined;
  const strategy = strategyField(source);
  const templates = new Set<AnalysisTemplate>();
  const context = { conversion, templates, names: { rollout: conversion.manifest.name, routers: [] } };
  const spec = {
    target,
    ...commonSettings(source, strategy),
    ...(strategy.key === "canary" ? canarySettings(strategy, context) : blueGreenSettings(strategy, context)),
  };
  if (reference.present) leaveDeployment(source, strategy);
  const deployment = reference.present ? undefined : deploymentOf(conversion, strategy);
  const spare = [
    strategy.at("canaryService"),
    strategy.at("pingPong", "pongService"),
    strategy.at("pingPong", "pingService"),
  ]
    .flatMap((field) => field.read(dnsLabel) ?? [])
    .filter((name) => name !== spec.service);
  return { spec, deployment, templates: [...templates], cutOver: argoCutOver(conversion, spec, spare) };
}

function commonSettings(source: Field, strategy: Field): Settings {
  if (source.at("paused").read(flag)) source.at("paused").refuse("a policy cannot be paused; finish the rollout first");
  if (!source.at("progressDeadlineAbort").read(flag))
    source.note("Baton aborts at the progress deadline, where Argo only reports it");
  source.at("restartAt").waive("a past restart means nothing to new pods");
  source.at("rollbackWindow").waive("an edit back to an older template takes every step; baton rollback takes none");
  source.at("analysis").waive("there are no AnalysisRuns to keep; historyLimit keeps finished Releases");
  strategy.at("scaleDownDelayRevisionLimit").waive("Baton keeps one old revision running at most");
  const drain = strategy.at("abortScaleDownDelaySeconds");
  const keepCanary = drain.read(whole) === 0 || undefined;
  if (keepCanary) drain.note("an abort leaves one canary pod, not all of them");
  return {
    progressDeadline: source.at("progressDeadlineSeconds").read(goDuration),
    drain: longest(drain, ...(strategy.key === "canary" ? [strategy.at("scaleDownDelaySeconds")] : [])),
    keepCanary,
    // Argo waits for every pod of the canary.
    readinessTolerance: 0,
  };
}

function longest(...delays: Field[]): string | undefined {
  const seconds = Math.max(...delays.map((delay) => delay.read(whole) ?? 0));
  return seconds > 0 ? goDuration.parse(seconds) : undefined;
}

function canarySettings(canary: Field, common: Context): Settings {
  const { conversion } = common;
  const routing = canary.at("trafficRouting");
  const service = stableServiceOf(canary, conversion);
  const canaryService = canary.at("canaryService").read(dnsLabel);
  const routers = routersOf(routing, service, conversion);
  const routed = routers.length > 0;
  if (routed && !service && !routing.at("istio", "destinationRule").present)
    canary.at("stableService").refuse("is needed, as Baton splits one Service's traffic");
  if (!routed)
    canary.note(
      "without a router, the canary's pods join all of stable's, so a weight above 50 and below 100 gives 50%",
    );
  if (canaryService && !routing.present)
    canary
      .at("canaryService")
      .note("without a router, only a Job has a Service for the canary alone; the cut-over deletes this one");
  if (service && !routed)
    canary.at("stableService").note("without a router, this Service reaches the canary's pods too");
  dropStableMetadata(canary.at("stableMetadata"), conversion);
  canary.at("dynamicStableScale").waive("stable keeps its full size until promotion, so leave room for both");
  canary.at("analysis", "startingStep").waive("background analysis starts as soon as the canary has traffic");
  const lostService = routed && canaryService === `${service}-canary` ? undefined : canaryService;
  const context = { ...common, names: { ...common.names, lostService, routers } };
  return {
    service,
    ...routerSettings(routers),
    stickiness: stickinessOf(routing),
    canaryMetadata: podMetadata(canary.at("canaryMetadata")),
    minCanaryReplicas: canary.at("minPodsPerReplicaSet").read(whole) || undefined,
    strategy: {
      canary: {
        analysis: analysisOf(canary.at("analysis"), context, true),
        steps: [...standingRoutes(routing), ...stepsOf(canary.at("steps"), context)],
      },
    },
  };
}

function stableServiceOf(canary: Field, conversion: Conversion): string | undefined {
  const ping = canary.at("pingPong", "pingService").read(dnsLabel);
  if (ping)
    canary
      .at("pingPong")
      .note("Baton keeps one Service for stable, whose selector it does not swap; the cut-over deletes the others");
  const rule = canary.at("trafficRouting", "istio", "destinationRule", "name").text("");
  const host = childOf(conversion.find("DestinationRule", rule)?.value, "spec", "host");
  return (
    canary.at("stableService").read(dnsLabel) ?? ping ?? (typeof host === "string" ? host.split(".")[0] : undefined)
  );
}

/** Stable's pods are the Deployment's own, and have only the labels of its template. */
function dropStableMetadata(field: Field, conversion: Conversion): void {
  const keys = Object.keys(podMetadata(field)?.labels ?? {});
  const selecting = conversion
    .neighbours("Service")
    .find(({ value }) => keys.some((key) => childOf(value, "spec", "selector", key) === field.at("labels", key).value));
  if (selecting)
    field.refuse(
      `Service ${selecting.name} selects these labels, which stable's pods will not have; select the template's`,
    );
  else field.waive("stable's pods do not get these; have whatever selects them select the pods that lack the canary's");
}

function blueGreenSettings(source: Field, context: Context): Settings {
  dropStableMetadata(source.at("activeMetadata"), context.conversion);
  const autoPromotionEnabled = source.at("autoPromotionEnabled").read(flag);
  const wait = source.at("autoPromotionSeconds");
  if (autoPromotionEnabled === false) wait.waive("has no effect while autoPromotionEnabled is false");
  const blueGreen = {
    previewService: source.at("previewService").read(dnsLabel),
    previewReplicaCount: source.at("previewReplicaCount").read(whole) || undefined,
    prePromotionAnalysis: analysisOf(source.at("prePromotionAnalysis"), context),
    postPromotionAnalysis: analysisOf(source.at("postPromotionAnalysis"), context),
    autoPromotionEnabled,
    autoPromotionSeconds: autoPromotionEnabled === false ? undefined : wait.read(whole),
    scaleDownDelaySeconds: source.at("scaleDownDelaySeconds").read(whole),
  };
  const preview = source.at("previewMetadata");
  if (preview.present) preview.note("stays on the preview's pods after the switch, until promotion replaces them");
  return {
    service: source.at("activeService").need(dnsLabel),
    canaryMetadata: podMetadata(preview),
    strategy: { blueGreen },
  };
}

function leaveDeployment(source: Field, strategy: Field): void {
  source.at("workloadRef", "scaleDown").waive("the cut-over scales the Deployment up again");
  const own = [
    ...DEPLOYMENT_FIELDS.map((key) => source.at(key)),
    strategy.at("maxSurge"),
    strategy.at("maxUnavailable"),
  ];
  for (const field of own) field.waive(`the Deployment's own ${field.key} applies; copy this there if they differ`);
}

function deploymentOf({ root, manifest, namespace }: Conversion, strategy: Field): object {
  const source = root.at("spec");
  for (const key of ["selector", "template"]) {
    if (source.at(key).entries().length === 0) throw source.at(key).invalid("is required without a workloadRef");
  }
  const [maxSurge, maxUnavailable] = ["maxSurge", "maxUnavailable"].map((key) => podsOrPercent(strategy.at(key)));
  const kept = root
    .at("metadata", "annotations")
    .entries()
    .filter(({ key }) => !BOOKKEEPING.test(key));
  const annotations = kept.length > 0 ? Object.fromEntries(kept.map(({ key, value }) => [key, value])) : undefined;
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: manifest.name, namespace, labels: root.at("metadata", "labels").value, annotations },
    spec: {
      ...Object.fromEntries(
        DEPLOYMENT_FIELDS.map((key) => [key, key === "selector" ? source.at(key).take() : source.at(key).read(whole)]),
      ),
      strategy:
        (maxSurge ?? maxUnavailable) === undefined ? undefined : { rollingUpdate: { maxSurge, maxUnavailable } },
      template: source.at("template").take(),
    },
  };
}

/** Argo reads a count in quotes, which a Deployment refuses. */
function podsOrPercent(field: Field): number | string | undefined {
  return String(field.value).endsWith("%") ? field.text() : field.read(whole);
}
