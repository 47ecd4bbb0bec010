import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import type { Cast } from "../actors/actor.ts";
import { NAME } from "../scenarios/manifests.ts";
import type { InPlaceApp } from "./app.ts";

type InPlaceCast = Cast & { readonly app: InPlaceApp };
type Acts = Readonly<Record<string, readonly [number, (cast: InPlaceCast) => void]>>;

const BUDGET = { kind: "PodDisruptionBudget", metadata: { name: NAME } };

const EITHER_KIND: Acts = {
  "pod deleted": [4, deletePod],
  "updateStrategy applied again": [2, applyStrategy],
  "old template applied again": [2, applyManifest],
  "budget closed for a while": [2, closeBudget],
  "target deleted": [1, deleteTarget],
};

/** What happens to these kinds alone behind Baton's back, and how often. */
export const IN_PLACE_ACTS: Readonly<Record<string, Acts>> = {
  StatefulSet: { ...EITHER_KIND, "target scaled": [5, ({ app, random }) => app.scale(random.between(0, 5))] },
  DaemonSet: { ...EITHER_KIND, "node added": [4, addNode], "node removed": [4, removeNode] },
};

function deletePod({ app, random }: InPlaceCast): void {
  const pod = random.pick(app.pods);
  app.meddle("pods");
  if (pod) app.delete(pod);
}

/** As a GitOps tool does whose manifest names the strategy. It leaves Baton's labels and annotations. */
function applyStrategy({ app }: InPlaceCast): void {
  const { target } = app;
  app.meddle("template");
  if (target) app.replace({ ...target, spec: { ...target.spec, updateStrategy: app.ownersStrategy } });
}

function applyManifest({ app }: InPlaceCast): void {
  app.meddle("template");
  app.patch(app.workload, { spec: { template: (app.manifestOf("v1").spec as { template: object }).template } });
}

function closeBudget({ sim, app, random }: InPlaceCast): void {
  const set = (limit: object): void => {
    app.meddle("budget");
    app.patch(BUDGET, { spec: { minAvailable: null, maxUnavailable: null, ...limit } });
  };
  set({ minAvailable: 99 });
  sim.time.after(random.spread(SECOND, 3 * MINUTE), () => set(app.shape.inPlace?.budget ?? {}));
}

function deleteTarget({ sim, app, random }: InPlaceCast): void {
  app.meddle("deletion");
  app.delete(app.workload, random.pick(["Background", "Foreground"]));
  if (random.chance(0.5)) return;
  sim.time.after(random.spread(10, 30 * SECOND), () => {
    app.meddle("deletion");
    app.create(app.manifestOf("v1"));
  });
}

function addNode({ app }: InPlaceCast): void {
  app.meddle("pods");
  app.addNode();
}

/** Its pod stays, and looks ready, until Kubernetes' pod garbage collector comes to it. */
function removeNode({ sim, app, random }: InPlaceCast): void {
  const node = random.pick(app.slots);
  if (!node) return;
  app.meddle("pods");
  app.removeNode(node);
  sim.time.after(random.spread(10, MINUTE), () => {
    app.meddle("pods");
    for (const pod of app.pods) if (app.slotOf(pod) === node) app.delete(pod);
  });
}
