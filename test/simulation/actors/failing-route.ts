import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import { MINUTE } from "../../../shared/contract/duration.ts";
import { NAME } from "../scenarios/manifests.ts";
import type { Actor } from "./actor.ts";

/** Has the second route refuse every write of Baton's until well after the storm, or never take effect again. */
export const failingRoute: Actor = ({ sim, app, random, sometime, stormEnd }) => {
  const { beside } = app.shape;
  if (!beside) return;
  sim.count("scenarios/with two routes");
  const { kind } = ROUTERS[beside].kind;
  const silences = kind.endsWith("Route") && random.chance(0.4);
  if (random.chance(0.3)) return;
  sometime(() => {
    sim.count(`faults/a route ${silences ? "never takes effect" : "refuses writes"}`);
    sim.note("fault", () => `${kind} ${silences ? "loses its controller" : "refuses writes"}`);
    if (silences) {
      const manifest = app.manifests.get(`${kind}/${NAME}`);
      const parentRefs = [{ ...manifest.spec.parentRefs[0], name: "silent" }];
      app.manifests.set(`${kind}/${NAME}`, { ...manifest, spec: { ...manifest.spec, parentRefs } });
      return void app.patch(manifest, { spec: { parentRefs } });
    }
    const mend = app.site.cluster.admit((before, after, { actor }) =>
      actor === "baton" && (after ?? before)?.kind === kind
        ? { status: 422, message: "a policy forbids this" }
        : undefined,
    );
    sim.refusedUntil = stormEnd + 2 * MINUTE;
    sim.time.after(sim.refusedUntil - sim.time.now, mend);
  });
};
