import type { Templates } from "../../../contract/release-status.ts";
import type { ServiceSpec } from "../../kubernetes/objects.ts";
import { portable } from "../../kubernetes/services.ts";
import { pick, same } from "../../kubernetes/values.ts";
import type { VersionDriver } from "../driver.ts";

/** Where the target held the change itself, only its primary remembers the old spec, less how it was exposed. */
function formerSpec({ stable, next, held = next }: Templates): ServiceSpec {
  if (same(portable(held), stable)) return held;
  if (stable.type === "ExternalName" || held.type === "ExternalName") return stable;
  const exposure = Object.entries(held).filter(([key]) => portable(held)[key] === undefined);
  return { ...stable, ...Object.fromEntries(exposure), type: held.type as string };
}

export const serviceVersions: VersionDriver = {
  heldVersion: ({ spec }) => spec,
  holdsEdit: ({ spec }, releases) =>
    releases.some(({ status }) => {
      const { held, stable } = status?.templates ?? {};
      // A Release with a `change` records the target's spec as held even where that was stable.
      return status?.phase !== "Succeeded" && same(held, spec) && !same(portable(spec as ServiceSpec), stable);
    }),
  runningVersion: ({ spec }) => spec,
  patchable: (spec) => ({ spec }),
  portable,
  comparable: portable,

  chosen: (spec: ServiceSpec) => ({
    ...pick(spec, (key) => !/^(clusterIPs?|healthCheckNodePort)$/.test(key)),
    ports: spec.ports?.map(({ nodePort: _, ...port }) => port),
  }),

  describe: ({ selector, externalName }: ServiceSpec) => [
    selector ? `selector ${Object.entries(selector).map((pair) => pair.join("="))}` : String(externalName),
  ],

  rollbackSettings: ({ router, routers, drain }, templates) => ({
    router,
    routers,
    drain,
    change: { patch: { spec: { $patch: "replace", ...formerSpec(templates) } } },
  }),
};
