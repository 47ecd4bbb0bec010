import { campaignSpec } from "../../contract/campaign-spec.ts";
import { parse } from "../../contract/parse.ts";
import { BadInput, badField, describeProblem, type FieldPath } from "../../contract/problems.ts";
import { type Draft, type Member, placesIn } from "../../core/campaign/members.ts";
import { whyForbidden } from "../../core/campaign/reach.ts";
import { checkCampaign } from "../../core/campaign/rules.ts";
import { checkNamespace } from "../namespaces.ts";
import type { Cluster, Ports } from "../ports.ts";
import { catalogOf } from "../ports.ts";

/** A Campaign, and where it lives. One that has no status has not been taken up as a request. */
export interface CampaignAtHome {
  readonly home: Cluster;
  readonly campaign: Draft & { readonly status?: { readonly requested?: boolean } };
}

/** The only way from a Campaign to a cluster. Throws BadInput unless the config lets it touch all that it names there. */
export function reach({ clusters }: Ports, { home, campaign }: CampaignAtHome, name: string): Cluster {
  const cluster = clusters.get(name);
  const from = {
    home: { cluster: home.name, namespace: campaign.metadata.namespace },
    requested: campaign.status?.requested === true,
    campaignsFrom: cluster.campaignsFrom,
  };
  for (const place of placesIn(campaign, name)) {
    checkNamespace(cluster, place.namespace, "namespace");
    const refusal = whyForbidden(from, place);
    if (refusal) throw new BadInput(refusal);
  }
  return cluster;
}

/** All the checks that call no cluster. Throws BadInput. */
export function validateCampaign(ports: Ports, atHome: CampaignAtHome): void {
  const { metadata, spec } = atHome.campaign;
  checkCampaign({ metadata, spec: parse(campaignSpec, spec, ["spec"]) }, catalogOf(ports));
  for (const [wave, { clusters }] of spec.waves.entries()) {
    for (const [index, name] of clusters.entries()) {
      try {
        reach(ports, atHome, name);
      } catch (error) {
        if (!(error instanceof BadInput)) throw error;
        throw badField(["spec", "waves", wave, "clusters", index], error.problems[0]?.message ?? error.message);
      }
    }
  }
}

/** A Release's problems, with their paths moved to its place in the Campaign's spec. */
export function aboutMember({ problems }: BadInput, cluster: string, { index }: Member): BadInput {
  return new BadInput(
    problems.map((problem) => {
      const own = problem.path[0] === "spec";
      const path: FieldPath = ["spec", "releases", index, ...(own ? problem.path : [])];
      return { path, message: `in cluster ${cluster}: ${own ? problem.message : describeProblem(problem)}` };
    }),
  );
}
