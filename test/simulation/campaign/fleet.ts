import type { CampaignSpec } from "../../../shared/contract/campaign-spec.ts";
import type { CampaignStatus } from "../../../shared/contract/campaign-status.ts";
import type { CampaignCommand } from "../../../shared/contract/requests.ts";
import type { StoredCampaign } from "../../../shared/core/campaign/campaign.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { CHECKERS } from "../checkers/index.ts";
import { noGateSkipped } from "../checkers/no-gate-skipped.ts";
import type { Site } from "../engine/site.ts";
import type { App } from "../scenarios/app.ts";
import { imageOf, NAME, versionOf } from "../scenarios/manifests.ts";
import { Simulation } from "../simulation.ts";
import { CAMPAIGN_CHECKERS } from "./checkers.ts";

export const CAMPAIGN = { namespace: "default", name: "spring" };
export const CAMPAIGNS_PATH = "/apis/baton.dev/v1/namespaces/default/campaigns";

type Member = CampaignSpec["releases"][number];

/** Each service is an app in a namespace of its name. */
export function member(name: string, settings: Partial<Member["spec"]> = {}, after?: string[]): Member {
  const strategy = { canary: { steps: [{ setWeight: 50 }] } };
  return {
    name,
    namespace: name,
    after,
    spec: { target: { name: NAME }, change: changeTo("v2"), strategy, drain: 0, ...settings },
  };
}

export function changeTo(version: string): Member["spec"]["change"] {
  return { images: { app: imageOf(version) } };
}

function foldInto(home: string, spec: CampaignSpec): CampaignSpec {
  const waves = spec.waves.map((wave) => ({ ...wave, name: wave.clusters[0], clusters: [home] }));
  const moved = waves.flatMap(({ name: wave }) =>
    spec.releases.map(({ name }) => ({ waves: [wave], release: name, namespace: `${wave}-${name}` })),
  );
  const own = (spec.overrides ?? []).map(({ clusters, ...rest }) => ({ ...rest, waves: clusters }));
  return { ...spec, waves, overrides: [...moved, ...own] };
}

/** The clusters and apps of one Campaign, which lives in the first of them. */
export class Fleet {
  readonly sim: Simulation;
  readonly spec: CampaignSpec;
  readonly home: Site;
  /** The spec as it is sent. */
  readonly #sent: CampaignSpec;
  readonly #places = new Map<App, { readonly cluster: string; readonly service: string }>();
  #requests = 0;

  /** `folded` has a spec with one cluster a wave carried out in the first cluster alone, with namespaces for the others. */
  constructor(spec: CampaignSpec, seed = 0, transcribed = true, folded = false) {
    const sim = new Simulation(seed, transcribed);
    this.sim = sim;
    this.spec = spec;
    // Exception: that checker knows only of commands that came by the queue, and a Campaign's PROMOTE does not.
    sim.checkers.push(...CHECKERS.filter((each) => each !== noGateSkipped).map((checker) => checker(sim)));
    const clusters = spec.waves.flatMap((wave) => wave.clusters);
    const sites = (folded ? clusters.slice(0, 1) : clusters).map((name) => sim.addSite(name));
    this.home = sites[0] as Site;
    this.#sent = folded ? foldInto(this.home.name, spec) : spec;
    for (const [index, cluster] of clusters.entries()) {
      for (const { name: service } of spec.releases) {
        const namespace = folded ? `${cluster}-${service}` : service;
        const app = sim.addApp(sites[index] ?? this.home, namespace, { kind: "Deployment", replicas: 1 });
        this.#places.set(app, { cluster, service });
      }
    }
    sim.checkers.push(...CAMPAIGN_CHECKERS.map((checker) => checker(this)));
    this.home.cluster.onWrite(({ before, after }) => {
      const [was, is] = [before, after].map((each) => (each as StoredCampaign | undefined)?.status?.message);
      if (after?.kind === "Campaign" && was !== is) sim.note("campaign", () => is);
    });
  }

  get campaign(): StoredCampaign | undefined {
    return this.home.cluster.get("Campaign", CAMPAIGN.namespace, CAMPAIGN.name) as StoredCampaign | undefined;
  }

  get status(): CampaignStatus | undefined {
    return this.campaign?.status;
  }

  /** The app's cluster and service, as `spec` calls them. */
  placeOf(app: App): { readonly cluster: string; readonly service: string } {
    return this.#places.get(app);
  }

  app(cluster: string, service: string): App {
    return this.sim.apps.find(
      (app) => this.placeOf(app).cluster === cluster && this.placeOf(app).service === service,
    ) as App;
  }

  /** For each cluster, its services' versions: "22" or "21". */
  get versions(): string[] {
    const of = (site: Site) =>
      this.sim.apps.filter((app) => app.site === site).map(({ target }) => versionOf(target)?.slice(1));
    return this.sim.platform.sites.map((site) => of(site).join(""));
  }

  send(action: CampaignCommand["action"] | "START", more: object = {}): void {
    const address = { kind: "Campaign", ...CAMPAIGN, cluster: this.home.name };
    const spec = action === "START" ? this.#sent : undefined;
    const request = { action, id: `c${++this.#requests}`, issuedAt: iso(this.sim.time.now), ...address, spec, ...more };
    this.sim.count(`campaign requests/${action}`);
    this.sim.note("operator", () => JSON.stringify(request));
    this.sim.platform.queues.send("requests", JSON.stringify(request));
  }

  delete(): void {
    this.sim.note("operator", () => "deletes the Campaign");
    this.home.cluster.handle({ method: "DELETE", path: `${CAMPAIGNS_PATH}/${CAMPAIGN.name}` }, "kubectl");
  }
}
