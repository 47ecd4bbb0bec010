import type { PolicySpec, PolicyStatus } from "../../contract/policy.ts";
import { badField } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Resolution } from "../../contract/release-status.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import { same } from "../kubernetes/values.ts";
import { withDefaultStatus } from "../model/origin.ts";
import type { StoredRelease } from "../model/release.ts";
import { isRouted } from "../model/settings.ts";
import { rollbackSpec } from "../release/versions.ts";
import { driverOf, shortRef } from "../targets/index.ts";

export interface Policy extends KubeObject {
  readonly spec: PolicySpec;
  readonly status?: PolicyStatus;
}

/** What even an enforced policy leaves to each Release, since none of it lets a change past a gate. */
const ALWAYS_OWN: readonly string[] = ["target", "change", "paused", "onConflict", "holdBeforePromotion"];

/** The settings that a policy adds to a Release. Throws BadInput for a Release that the policy forbids. */
export function resolve(
  spec: ReleaseSpec,
  policies: readonly Policy[],
  releases: readonly StoredRelease[],
  namespace: string,
): Resolution {
  // Known by what it does and not by who made it, so that nobody can pass another change off as one.
  if (isRollback(spec, releases)) return { settings: {} };
  const [policy, second] = policies;
  if (policy && second) {
    throw badField(
      "spec.target",
      `has two ReleasePolicies, ${policy.metadata.name} and ${second.metadata.name}; delete one`,
    );
  }
  const resolution = policy ? apply(spec, policy) : { settings: {} };
  if (spec.strategy ?? policy?.spec.strategy) return resolution;
  const { name } = spec.target;
  const init = driverOf({ spec }).pods
    ? `, or write a policy with: baton init ${shortRef({ spec })} -n ${namespace}`
    : "";
  throw badField("spec.strategy", `is required, as no ReleasePolicy gives ${name} one; add it${init}`);
}

function apply(spec: ReleaseSpec, policy: Policy): Resolution {
  const { target, trigger, enforce, historyLimit, ...offered } = policy.spec;
  if (enforce) checkEnforced(spec, policy);
  const isOwn = (field: string): boolean =>
    field === "router" || field === "routers" ? isRouted(spec) : spec[field as keyof ReleaseSpec] !== undefined;
  const settings = Object.entries(offered).filter(([field]) => !isOwn(field));
  return { policy: policy.metadata.name, enforced: enforce || undefined, settings: Object.fromEntries(settings) };
}

function checkEnforced(spec: ReleaseSpec, { metadata, spec: standing }: Policy): void {
  const enforced = `ReleasePolicy ${metadata.name} is enforced`;
  if (spec.change?.patch) throw badField("spec.change.patch", `${enforced}, so a Release may change images only`);
  for (const [field, value] of Object.entries(spec)) {
    const allowed =
      value === undefined || ALWAYS_OWN.includes(field) || same(value, standing[field as keyof PolicySpec]);
    if (!allowed) throw badField(["spec", field], `${enforced}, so its settings hold; remove this one`);
  }
}

function isRollback(spec: ReleaseSpec, releases: readonly StoredRelease[]): boolean {
  return releases.map(withDefaultStatus).some(({ spec: theirs, status: { phase, templates } }) => {
    return phase === "Succeeded" && templates && same({ ...spec, paused: undefined }, rollbackSpec(theirs, templates));
  });
}
