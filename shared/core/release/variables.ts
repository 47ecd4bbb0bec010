// The variables that a Release's queries may use: its own, its target driver's and its router's.

import type { Metric } from "../../contract/analysis.ts";
import { badField } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Claim } from "../../contract/release-status.ts";
import { checkAnalyses } from "../analysis/checks.ts";
import { type Variables, variablesIn } from "../analysis/variables.ts";
import type { Pod } from "../kubernetes/objects.ts";
import { hasJobs, metricsOf, queryTextsOf } from "../model/analyses.ts";
import type { Catalog, Proposal } from "../model/preflight.ts";
import { mainServiceOf, servicePairOf } from "../model/release.ts";
import type { Router } from "../model/router.ts";
import { isRouted } from "../model/settings.ts";
import { driverOf } from "../targets/index.ts";

export function variableNames(
  spec: ReleaseSpec,
  routers: readonly Router[],
  hasService: boolean,
  comparing: boolean,
): string[] {
  const perSide = [
    ...(driverOf({ spec }).pods?.sideVariables ?? []),
    ...(isRouted(spec) || (hasService && hasJobs(spec)) || spec.strategy?.blueGreen?.previewService ? ["service"] : []),
    ...routers.flatMap(({ variables }) => variables?.perSide ?? []),
  ];
  const sides = comparing ? ["side", "canary", "stable"] : ["canary", "stable"];
  return [
    ...["cluster", "namespace", "release", "target", "window"],
    ...(hasService ? ["service"] : []),
    ...routers.flatMap(({ variables }) => variables?.common ?? []),
    ...sides.flatMap((side) => perSide.map((name) => `${side}.${name}`)),
  ];
}

/** All but the router's, which may take a call to find out. */
export function variablesOf(
  cluster: string | undefined,
  proposal: Proposal,
  claim: Claim,
  running?: readonly Pod[],
): Variables {
  const { namespace, name: release } = proposal.metadata;
  const { name: target } = proposal.spec.target;
  const { pods } = driverOf(proposal);
  const main = mainServiceOf(claim);
  return {
    ...{ cluster, namespace, release, target },
    service: pods ? main : target,
    "canary.service": servicePairOf(claim)?.canary ?? claim.previewService,
    "stable.service": servicePairOf(claim)?.stable ?? main,
    ...pods?.variables(target, claim, running),
  };
}

/** Whether a metric's queries use one of the router's variables. */
export function usesRouterVariables(metric: Metric, { variables }: Router): boolean {
  const used = queryTextsOf(metric).flatMap(variablesIn);
  return used.some(
    (name) => variables?.common.includes(name) || variables?.perSide.includes(name.replace(/^\w+\./, "")),
  );
}

export function usesPodNames(metric: Metric): boolean {
  const used = queryTextsOf(metric).flatMap(variablesIn);
  return used.some((name) => name.endsWith(".pods"));
}

/** Refuses an analysis or a gate of the Release that could never be carried out. */
export function checkQueries(
  spec: ReleaseSpec,
  catalog: Catalog,
  hasService: boolean,
  routers: readonly Router[],
): void {
  const known = (comparing: boolean): string[] => variableNames(spec, routers, hasService, comparing);
  const { pods } = driverOf({ spec });
  checkAnalyses(spec, catalog, pods !== undefined, known);
  const wildcardsOnly = (metric: Metric): boolean => catalog.providers[metric.provider ?? ""]?.kind === "datadog";
  const listing = pods?.inPlace && metricsOf(spec).find((metric) => wildcardsOnly(metric) && usesPodNames(metric));
  if (!listing) return;
  const cause = `metric ${listing.name} uses the pods variable, which lists this target's pods in a way that Datadog cannot match`;
  throw badField("spec.strategy", `${cause}; tag them with their controller-revision-hash, and use the hash variable`);
}
