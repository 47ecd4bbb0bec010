import { choice, dnsLabel, flag, objectName, percent } from "../../../shared/contract/fields.ts";
import type { PolicySpec } from "../../../shared/contract/policy.ts";
import type { TargetKind, TargetRef } from "../../../shared/contract/release-spec.ts";
import { targetKind } from "../../../shared/core/model/release.ts";
import type { Conversion, CutOverStep, Draft } from "../conversion.ts";
import { applyOutput, COMMIT, SETTLE } from "../cut-over.ts";
import type { Field } from "../field.ts";
import {
  goDuration,
  NO_DAEMON_SET_ROUTER,
  NO_ROUTER,
  podMetadata,
  type RouterEntry,
  routerSettings,
  strategyField,
  targetOf,
  whole,
} from "../values.ts";
import { fieldOfTarget, sizeOf } from "../workload.ts";
import { batchesOf } from "./batches.ts";
import { type Setting, stepsOf } from "./steps.ts";

const USUAL_DRAIN_SECONDS = 30;

const KINDS: readonly TargetKind[] = ["Deployment", "StatefulSet", "DaemonSet"];

/** For each kind, what shows that Kruise no longer holds it. */
const UNHELD: Partial<Record<TargetKind, string>> = {
  Deployment: "is not paused",
  StatefulSet: "has no partition of Kruise's",
  DaemonSet: "is not left on OnDelete",
};

export function convertKruise(conversion: Conversion): Draft | undefined {
  const { root, manifest } = conversion;
  const alpha = manifest.version === "v1alpha1";
  if (!alpha && manifest.version !== "v1beta1")
    return root.at("apiVersion").refuse("only v1alpha1 and v1beta1 are imported");
  const source = root.at("spec");
  const target = targetOf(alpha ? source.at("objectRef", "workloadRef") : source.at("workloadRef"), KINDS);
  if (!target) return undefined;
  const plan = strategyField(source);
  if (target.kind && plan.key === "blueGreen")
    return plan.refuse(`a ${target.kind}'s own pods are replaced, so neither Kruise nor Baton has blue-green for it`);
  reportOtherFields(root);
  const [routing, ...others] = plan.at("trafficRoutings").items();
  for (const other of others) other.refuse("Baton splits one Service of a target");
  const traffic = routing && isSplittable(conversion, target, routing) ? trafficOf(routing) : undefined;
  const setting = {
    trafficKey: alpha ? "weight" : "traffic",
    wasRouted: routing !== undefined || plan.at("trafficRoutingRef").present,
    routed: (traffic?.router ?? traffic?.routers) !== undefined,
    kind: targetKind({ target }),
    size: sizeOf(conversion, target),
  };
  const extraWorkload = hasExtraWorkload(root, plan, alpha);
  const spec = {
    target,
    ...traffic,
    readinessTolerance: toleranceOf(plan.at("failureThreshold"), setting.kind),
    ...(target.kind ? inPlace(plan, setting, extraWorkload) : besideStable(plan, setting, extraWorkload)),
  };
  return { spec, cutOver: cutOver(conversion, spec) };
}

type Settings = Pick<PolicySpec, "canaryMetadata" | "strategy">;

function besideStable(plan: Field, setting: Setting, beside: boolean): Settings {
  if (!beside)
    plan.note("Kruise replaces stable's pods batch by batch; Baton adds the canary's to them, so leave room for both");
  if (!setting.routed) plan.note("without a router, a weight above 50 and below 100 gives 50%");
  const steps = stepsOf(plan.at("steps"), { ...setting, beside, skipsLastPause: plan.key === "canary" });
  return { canaryMetadata: podMetadata(plan.at("patchPodTemplateMetadata")), strategy: { canary: { steps } } };
}

/** Kruise replaces the pods of any kind but a Deployment by partition, whatever style the Rollout asks for. */
function inPlace(plan: Field, setting: Setting, extraWorkload: boolean): Settings {
  if (extraWorkload) plan.note(`a ${setting.kind} gets no extra workload for its canary, as in Kruise`);
  plan.at("patchPodTemplateMetadata").waive(`has no effect on a ${setting.kind}, as in Kruise`);
  return { strategy: { canary: { steps: batchesOf(plan.at("steps"), setting) } } };
}

function isSplittable(conversion: Conversion, target: TargetRef, routing: Field): boolean {
  if (target.kind === "DaemonSet") return routing.refuse(NO_DAEMON_SET_ROUTER) ?? false;
  if (target.kind !== "StatefulSet") return true;
  const service = routing.at("service");
  const governing = fieldOfTarget(conversion, target, "spec", "serviceName");
  if (governing === undefined) service.note("must not be the StatefulSet's serviceName, which Baton never pins");
  if (governing === undefined || governing !== service.value) return true;
  const cause = `Service ${governing} governs the StatefulSet, and pinning it would hide its pods from each other`;
  return routing.refuse(`${cause}; route to a second Service`) ?? false;
}

function reportOtherFields(root: Field): void {
  const source = root.at("spec");
  for (const field of [source.at("disabled"), source.at("strategy", "paused")]) {
    if (field.read(flag)) field.refuse(`a policy cannot be ${field.key}; import it when it should run`);
  }
  source.at("rolloutID").waive("each Release has a name of its own");
  root
    .at("metadata", "annotations", "rollouts.kruise.io/rollback-in-batch")
    .waive("an abort takes all traffic back at once");
  // Kruise's controller writes this digest of the spec.
  root.at("metadata", "annotations", "rollouts.kruise.io/hash").take();
}

function hasExtraWorkload(root: Field, plan: Field, alpha: boolean): boolean {
  const style = root
    .at("metadata", "annotations", "rollouts.kruise.io/rolling-style")
    .read(choice(["canary", "partition"]));
  if (alpha) return style !== "partition";
  return plan.key === "blueGreen" || plan.at("enableExtraWorkloadForCanary").read(flag) === true;
}

function trafficOf(routing: Field): Pick<PolicySpec, "service" | "router" | "routers" | "drain"> {
  const grace = routing.at("gracePeriodSeconds");
  const drain = (grace.read(whole) ?? 0) > USUAL_DRAIN_SECONDS ? grace.need(goDuration) : undefined;
  if (grace.present) grace.note("Baton verifies a route instead of waiting for it, and drains for this long or 30s");
  return { service: routing.at("service").need(dnsLabel), ...routerSettings(routersOf(routing)), drain };
}

function routersOf(routing: Field): RouterEntry[] {
  const route = routing.at("gateway", "httpRouteName").read(objectName);
  const virtualServices = routing
    .at("customNetworkRefs")
    .items()
    .flatMap((reference) => {
      const isIstio =
        reference.at("apiVersion").text().startsWith("networking.istio.io/") &&
        reference.at("kind").text() === "VirtualService";
      if (isIstio) return { istioVirtualService: { name: reference.at("name").need(objectName) } };
      return reference.refuse("Baton takes only a VirtualService here, and splits by host") ?? [];
    });
  return [...ingressOf(routing), ...(route ? [{ httpRoute: { name: route } }] : []), ...virtualServices];
}

/** An Ingress with no name has the Service's. */
function ingressOf(routing: Field): RouterEntry[] {
  const ingress = routing.at("ingress");
  if (!ingress.present) return [];
  if (ingress.at("classType").text("nginx") !== "nginx") return ingress.refuse(NO_ROUTER) ?? [];
  return [{ nginxIngress: { name: ingress.at("name").read(objectName) ?? routing.at("service").need(dnsLabel) } }];
}

function toleranceOf(threshold: Field, kind: TargetKind): number | undefined {
  if (!threshold.present) {
    threshold.note(`10% of the canary's pods may be unready, where Kruise goes by the ${kind}'s maxUnavailable`);
    return undefined;
  }
  if (String(threshold.value).endsWith("%")) return threshold.need(percent);
  if (threshold.need(whole) > 0) threshold.note("Baton's tolerance is a percentage, so a pod count became 0");
  return 0;
}

function cutOver(conversion: Conversion, spec: PolicySpec): CutOverStep[] {
  const { kubectl, manifest } = conversion;
  const kind = targetKind(spec);
  return [
    SETTLE,
    {
      action: `Delete the Rollout, and change no template until the policy is there: ${kubectl} delete rollouts.rollouts.kruise.io ${manifest.name}`,
      undo: "apply the Rollout again",
    },
    { action: `Check that ${kind.toLowerCase()}/${spec.target.name} ${UNHELD[kind]}, and has its own strategy back.` },
    applyOutput(conversion, spec),
    COMMIT,
  ];
}
