import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import type { Templates } from "../../../contract/release-status.ts";
import type { ServiceSpec } from "../../kubernetes/objects.ts";
import { same } from "../../kubernetes/values.ts";
import { targetKind } from "../../model/release.ts";
import { portable } from "../../ownership/copies.ts";

/** A Release back to what one with this spec replaced. */
export function rollbackSpec(spec: ReleaseSpec, templates: Templates): ReleaseSpec {
  const { target, router, service, progressDeadline, readinessTolerance, drain } = spec;
  const common = { target, progressDeadline, strategy: { canary: { steps: [] } } };
  if (targetKind(spec) === "Service") {
    return { ...common, router, drain, change: { patch: { spec: { $patch: "replace", ...formerSpec(templates) } } } };
  }
  return { ...common, service, readinessTolerance, change: { patch: { $patch: "replace", ...templates.stable } } };
}

/** Where the target held the change itself, only its primary remembers the old spec, less how it was exposed. */
function formerSpec({ stable, next, held = next }: Templates): ServiceSpec {
  if (same(portable(held), stable)) return held;
  if (stable.type === "ExternalName" || held.type === "ExternalName") return stable;
  const exposure = Object.entries(held).filter(([key]) => portable(held)[key] === undefined);
  return { ...stable, ...Object.fromEntries(exposure), type: held.type as string };
}
