import type { Deployment } from "../../model/kinds.ts";
import { newVersionOf } from "../ledger.ts";
import { hasHttpPort, NAME } from "../scenarios/manifests.ts";
import type { Checker } from "../simulation.ts";
import { released } from "./rollouts.ts";

/** What a write to a route or a selector does to requests is the check of guarantee 2. This is about the target's rollout. */
export function servicesKeepPods(): Checker {
  return {
    guarantee: "10 a Service keeps its pods",
    afterWrite(change) {
      const { app, entry, by, after } = change;
      const version = by && app.shape.kind === "Deployment" ? released(change) : undefined;
      const { claim, orders, templates, stage } = entry?.release.status ?? {};
      if (!version || !entry || version !== newVersionOf(entry) || stage !== "promote") return undefined;
      // Exception: a Service that was deleted and made again after Baton had looked.
      const served =
        app.get("Service", NAME) && hasHttpPort(templates?.stable.spec) && !app.meddledSince(0, "deletion");
      if (served && !hasHttpPort((after as Deployment).spec.template.spec))
        return `${version} lacks the Service's port`;
      const idle = (after as Deployment).spec.replicas === 0 || app.meddledSince(by?.startedAt ?? 0, "deletion");
      const unready = orders?.full && claim?.canary && !idle && /crash|unready|missing/.test(version);
      return unready ? `${version} replaces stable, and none of its pods has been ready` : undefined;
    },
  };
}
