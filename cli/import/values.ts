// Values that the three formats write alike.
import * as z from "zod";
import { formatDuration, HOUR, MINUTE, SECOND } from "../../shared/contract/duration.ts";
import { annotations, integer, labels, objectName } from "../../shared/contract/fields.ts";
import type { PolicySpec } from "../../shared/contract/policy.ts";
import type { TargetKind, TargetRef } from "../../shared/contract/release-spec.ts";
import type { RequestMatch } from "../../shared/contract/strategy.ts";
import type { Field } from "./field.ts";

const UNITS: Readonly<Record<string, number>> = { h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const PART = /(\d+(?:\.\d+)?)(ms|h|m|s|$)/g;

export const whole = integer(0, 2 ** 31);

/** Seconds, or a duration as Go writes it, rounded up to a whole second. */
export const goDuration = z.coerce
  .string()
  .regex(/^(\d+|(\d+(\.\d+)?(ms|h|m|s))+)$/, "is not a duration; write it like 90s or 1h30m")
  .transform((text) => {
    const parts = [...text.matchAll(PART)].map(([, amount, unit = ""]) => Number(amount) * (UNITS[unit] ?? SECOND));
    return formatDuration(Math.round(parts.reduce((sum, part) => sum + part)));
  });

export function targetOf(reference: Field, kinds: readonly TargetKind[] = ["Deployment"]): TargetRef | undefined {
  const name = reference.at("name").need(objectName);
  const written = reference.at("kind").text("Deployment");
  const isCustom = reference.at("apiVersion").text("").includes(".");
  const kind = kinds.find((each) => each === written);
  if (isCustom || !kind)
    return reference.at("kind").refuse(`Baton can take over only a plain ${kinds.join(" or ")} here`);
  return kind === "Deployment" ? { name } : { kind, name };
}

export function strategyField(spec: Field): Field {
  const field = spec.at("strategy");
  const strategy = field.entries().find(({ key }) => key === "canary" || key === "blueGreen");
  if (!strategy) throw field.invalid("needs canary or blueGreen");
  return strategy;
}

export function podMetadata(field: Field): PolicySpec["canaryMetadata"] {
  if (!field.present) return undefined;
  return { labels: field.at("labels").read(labels), annotations: field.at("annotations").read(annotations) };
}

/** A header that lets its bearer reach the canary is routing, and has to be in the policy. */
export function headerMatch(name: string, value: Field): RequestMatch {
  return { header: { name, value: value.text() } };
}

export const INEXACT_MATCH = "Baton matches one header by its exact value";
export const NO_ROUTER = "needs a router that Baton has: Gateway API, Istio, ingress-nginx or an AWS ALB";
export const NO_DAEMON_SET_ROUTER = "needs a router, and Baton splits no traffic of a DaemonSet";

export type RouterEntry = NonNullable<PolicySpec["router"]>;

export function routerSettings(entries: readonly RouterEntry[]): Pick<PolicySpec, "router" | "routers"> {
  return entries.length > 1 ? { routers: [...entries] } : { router: entries[0] };
}

/** Why one of the routers cannot take this step, whatever its route is like. */
export function stepRefusal(step: string, routers: readonly RouterEntry[]): string | undefined {
  if (routers.length === 0) return NO_ROUTER;
  if (step !== "setCanaryScale" && routers.some(({ albIngress }) => albIngress))
    return "Baton splits an ALB by weight only";
  return step === "setMirrorRoute" && routers.some(({ nginxIngress }) => nginxIngress)
    ? "a canary Ingress cannot mirror requests"
    : undefined;
}
