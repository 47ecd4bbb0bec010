import { dnsLabel, flag, objectName, percent } from "../../../shared/contract/fields.ts";
import type { PolicySpec } from "../../../shared/contract/policy.ts";
import { type Conversion, type Draft, EVENTS_IN_CONFIG } from "../conversion.ts";
import type { Field } from "../field.ts";
import { goDuration, NO_DAEMON_SET_ROUTER, NO_ROUTER, targetOf } from "../values.ts";
import { flaggerCutOver } from "./cut-over.ts";
import { strategyOf } from "./strategy.ts";

/** Flagger has written these into a Service and a route, which the cut-over keeps. */
const GENERATED = [
  ...["port", "portName", "targetPort", "appProtocol", "portDiscovery", "headless", "trafficDistribution", "apex"],
  ...[
    "gateways",
    "gatewayRefs",
    "hosts",
    "delegation",
    "match",
    "rewrite",
    "timeout",
    "retries",
    "headers",
    "corsPolicy",
  ],
];

export function convertFlagger(conversion: Conversion): Draft | undefined {
  const source = conversion.root.at("spec");
  const target = targetOf(source.at("targetRef"), ["Deployment", "DaemonSet", "Service"]);
  if (!target) return undefined;
  const isService = target.kind === "Service";
  const isDaemonSet = target.kind === "DaemonSet";
  const service = isService ? target.name : (source.at("service", "name").read(dnsLabel) ?? target.name);
  const provider = providerOf(source);
  const flaggersRouter = routerOf(source, provider, service);
  const router = isDaemonSet ? undefined : flaggersRouter;
  if (flaggersRouter && !router)
    source
      .at("provider")
      .note("a DaemonSet has no router: a weight is the share of its pods that are replaced, rounded up");
  const analysis = source.at(
    source.at("canaryAnalysis").present && !source.at("analysis").present ? "canaryAnalysis" : "analysis",
  );
  const hasCanaryService =
    !isDaemonSet && Boolean(router || analysis.at("iterations").value || provider === "kubernetes");
  const names = {
    canary: conversion.manifest.name,
    target: target.name,
    service,
    isService,
    isDaemonSet,
    hasCanaryService,
  };
  const context = { conversion, names, provider };
  reportOtherFields(source, analysis);
  const spec = {
    target,
    service: isService ? undefined : service,
    router,
    stickiness: stickinessOf(analysis.at("sessionAffinity"), isDaemonSet),
    progressDeadline: source.at("progressDeadlineSeconds").read(goDuration),
    readinessTolerance: isService ? undefined : 100 - (analysis.at("canaryReadyThreshold").read(percent) ?? 100),
    strategy: analysis.present ? strategyOf(analysis, context, router ? [router] : []) : { canary: { steps: [] } },
  };
  return { spec, cutOver: flaggerCutOver(conversion, { ...spec, router: flaggersRouter }, names) };
}

function providerOf(source: Field): string {
  const written = source.at("provider").text("");
  if (written) return written;
  const mesh = source.at("service", "gatewayRefs").present ? "gatewayapi" : "istio";
  const guess = source.at("ingressRef").present ? "nginx" : mesh;
  source.at("provider").note(`is left to Flagger's own flag, and was taken to be ${guess}; set it if that is wrong`);
  return guess;
}

function routerOf(source: Field, provider: string, name: string): PolicySpec["router"] {
  if (provider === "istio") return { istioVirtualService: { name } };
  if (provider.startsWith("gatewayapi")) return { httpRoute: { name } };
  if (provider !== "nginx") return provider === "kubernetes" ? undefined : source.at("provider").refuse(NO_ROUTER);
  for (const key of ["apiVersion", "kind"]) source.at("ingressRef", key).take();
  return { nginxIngress: { name: source.at("ingressRef", "name").need(objectName) } };
}

function stickinessOf(affinity: Field, isDaemonSet: boolean): PolicySpec["stickiness"] {
  if (!affinity.present) return undefined;
  if (isDaemonSet) return affinity.refuse(NO_DAEMON_SET_ROUTER);
  affinity.note("one cookie keeps users on either version, stable too, so a weight is the share of new users");
  affinity.at("primaryCookieName").take();
  return { cookie: affinity.at("cookieName").text(), maxAge: affinity.at("maxAge").read(goDuration) };
}

function reportOtherFields(source: Field, analysis: Field): void {
  source.note(
    "Flagger also releases on an edit of a ConfigMap or Secret; Baton does so only if its name in the template changes",
  );
  for (const key of GENERATED) {
    source
      .at("service", key)
      .waive("Baton makes no Service or route from these settings; keep the ones that Flagger made");
  }
  source.at("autoscalerRef").waive("the autoscaler goes on scaling the Deployment, and the canary follows its size");
  source.at("revertOnDeletion").waive("Baton always hands the target back");
  // It is read again by each metric that needs it.
  source.at("metricsServer").take();
  analysis.at("primaryReadyThreshold").waive("Baton does not wait for stable to be healthy, so that a fix can go out");
  if (source.at("suspend").read(flag))
    source.at("suspend").refuse("a policy cannot be suspended; import it when it should run");
  if (source.at("skipAnalysis").read(flag)) {
    source.at("skipAnalysis").note("the steps are kept all the same; baton promote --full skips them for one Release");
  }
  analysis.at("alerts").waive(EVENTS_IN_CONFIG);
}
