import { dnsLabel, flag } from "../../../shared/contract/fields.ts";
import type { PolicySpec } from "../../../shared/contract/policy.ts";
import type { Conversion, Draft } from "../conversion.ts";
import type { Field } from "../field.ts";
import { goDuration, podMetadata, strategyField, targetOf, whole } from "../values.ts";
import { analysisOf } from "./analysis.ts";
import { argoCutOver } from "./cut-over.ts";
import { routerOf } from "./router.ts";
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
  const spec = {
    target,
    ...commonSettings(source, strategy),
    ...(strategy.key === "canary" ? canarySettings(strategy, conversion) : blueGreenSettings(strategy, conversion)),
  };
  if (reference.present) leaveDeployment(source, strategy);
  const deployment = reference.present ? undefined : deploymentOf(conversion, strategy);
  const canaryService = strategy.at("canaryService").read(dnsLabel);
  return { spec, deployment, cutOver: argoCutOver(conversion, spec, canaryService) };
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
  };
}

function longest(...delays: Field[]): string | undefined {
  const seconds = Math.max(...delays.map((delay) => delay.read(whole) ?? 0));
  return seconds > 0 ? goDuration.parse(seconds) : undefined;
}

function canarySettings(canary: Field, conversion: Conversion): Settings {
  const service = canary.at("stableService").read(dnsLabel);
  const canaryService = canary.at("canaryService").read(dnsLabel);
  const routing = canary.at("trafficRouting");
  const router = routerOf(routing, service, conversion);
  if (router && !service) canary.at("stableService").refuse("is needed, as Baton splits one Service's traffic");
  if (!router)
    canary.note(
      "without a router, the canary's pods join all of stable's, so a weight above 50 and below 100 gives 50%",
    );
  if (canaryService && !routing.present)
    canary.at("canaryService").refuse("Baton has a canary Service only with a router");
  if (service && !router)
    canary.at("stableService").note("without a router, this Service reaches the canary's pods too");
  canary.at("dynamicStableScale").waive("stable keeps its full size until promotion, so leave room for both");
  canary.at("analysis", "startingStep").waive("background analysis starts as soon as the canary has traffic");
  const lostService = router && canaryService === `${service}-canary` ? undefined : canaryService;
  const context = { conversion, names: { rollout: conversion.manifest.name, lostService, routed: Boolean(router) } };
  return {
    service,
    router,
    canaryMetadata: podMetadata(canary.at("canaryMetadata")),
    minCanaryReplicas: canary.at("minPodsPerReplicaSet").read(whole) || undefined,
    strategy: {
      canary: {
        analysis: analysisOf(canary.at("analysis"), context, true),
        steps: stepsOf(canary.at("steps"), context),
      },
    },
  };
}

function blueGreenSettings(source: Field, conversion: Conversion): Settings {
  const context = { conversion, names: { rollout: conversion.manifest.name, routed: false } };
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
