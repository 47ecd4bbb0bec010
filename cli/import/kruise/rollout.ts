import { choice, dnsLabel, flag, objectName, percent } from "../../../shared/contract/fields.ts";
import type { PolicySpec } from "../../../shared/contract/policy.ts";
import type { Conversion, CutOverStep, Draft } from "../conversion.ts";
import { applyOutput, COMMIT, SETTLE } from "../cut-over.ts";
import type { Field } from "../field.ts";
import { childOf } from "../manifests.ts";
import {
  goDuration,
  NO_ROUTER,
  podMetadata,
  type RouterEntry,
  routerSettings,
  strategyField,
  targetOf,
  whole,
} from "../values.ts";
import { stepsOf } from "./steps.ts";

const USUAL_DRAIN_SECONDS = 30;

export function convertKruise(conversion: Conversion): Draft | undefined {
  const { root, manifest } = conversion;
  const alpha = manifest.version === "v1alpha1";
  if (!alpha && manifest.version !== "v1beta1")
    return root.at("apiVersion").refuse("only v1alpha1 and v1beta1 are imported");
  const source = root.at("spec");
  const target = targetOf(alpha ? source.at("objectRef", "workloadRef") : source.at("workloadRef"));
  if (!target) return undefined;
  const plan = strategyField(source);
  reportOtherFields(root);
  const [routing, ...others] = plan.at("trafficRoutings").items();
  for (const other of others) other.refuse("Baton splits one Service of a target");
  const traffic = routing && trafficOf(routing);
  const routed = (traffic?.router ?? traffic?.routers) !== undefined;
  const beside = addsPods(root, plan, alpha);
  if (!beside)
    plan.note("Kruise replaces stable's pods batch by batch; Baton adds the canary's to them, so leave room for both");
  if (!routed) plan.note("without a router, a weight above 50 and below 100 gives 50%");
  const size = Number(childOf(conversion.find("Deployment", target.name)?.value, "spec", "replicas")) || undefined;
  const wasRouted = routing !== undefined || plan.at("trafficRoutingRef").present;
  const steps = stepsOf(plan.at("steps"), {
    trafficKey: alpha ? "weight" : "traffic",
    wasRouted,
    routed,
    beside,
    skipsLastPause: plan.key === "canary",
    size,
  });
  const spec = {
    target,
    ...traffic,
    canaryMetadata: podMetadata(plan.at("patchPodTemplateMetadata")),
    readinessTolerance: toleranceOf(plan.at("failureThreshold")),
    strategy: { canary: { steps } },
  };
  return { spec, cutOver: cutOver(conversion, spec) };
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

function addsPods(root: Field, plan: Field, alpha: boolean): boolean {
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

function toleranceOf(threshold: Field): number | undefined {
  if (!threshold.present) {
    threshold.note("10% of the canary's pods may be unready, where Kruise goes by the Deployment's maxUnavailable");
    return undefined;
  }
  if (String(threshold.value).endsWith("%")) return threshold.need(percent);
  if (threshold.need(whole) > 0) threshold.note("Baton's tolerance is a percentage, so a pod count became 0");
  return 0;
}

function cutOver(conversion: Conversion, spec: PolicySpec): CutOverStep[] {
  const { kubectl, manifest } = conversion;
  return [
    SETTLE,
    {
      action: `Delete the Rollout, and change no template until the policy is there: ${kubectl} delete rollouts.rollouts.kruise.io ${manifest.name}`,
      undo: "apply the Rollout again",
    },
    { action: `Check that deployment/${spec.target.name} is not paused, and has its own strategy back.` },
    applyOutput(conversion, spec),
    COMMIT,
  ];
}
