// The Job that one measurement runs.

import { SECOND } from "../../../contract/duration.ts";
import type { Running } from "../../analysis/runs.ts";
import type { Variables } from "../../analysis/variables.ts";
import { serviceNamed } from "../../kubernetes/endpoints.ts";
import { KINDS } from "../../kubernetes/kinds.ts";
import { derivedReleaseName } from "../../kubernetes/names.ts";
import { type Container, type Job, referenceTo, type Service, withMetadata } from "../../kubernetes/objects.ts";
import { copiedLabels } from "../../kubernetes/services.ts";
import type { Observed } from "../../model/observed.ts";
import type { Proposal } from "../../model/preflight.ts";
import { claimOf, type Release } from "../../model/release.ts";
import { progressDeadline } from "../../model/settings.ts";
import { ownership } from "../../ownership/copies.ts";
import { markOf } from "../../ownership/edits.ts";
import { marked } from "../../ownership/marks.ts";
import { variablesOf } from "../variables.ts";

/** The same for every hop that takes this measurement, so that it is made once. */
export function jobName({ metadata, spec, status }: Release, { scope, run }: Running): string {
  const measurement = [metadata.uid, status.attempt, status[scope]?.step ?? scope, run.name, run.jobs ?? 0];
  return derivedReleaseName(spec.target.name.replaceAll(".", "-"), "test", measurement);
}

/** It is suspended, since no mark can fence a create: one that lands late must start no pod. */
export function suspendedJob({ metadata, spec }: Proposal, name: string, written: object, env: Variables = {}): Job {
  const given = written as Job["spec"];
  const added = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : { name, value }));
  // First, so that the container's own variables can refer to them.
  const withEnv = (container: Container): Container => ({ ...container, env: [...added, ...(container.env ?? [])] });
  const pod = given.template.spec;
  const template = {
    ...given.template,
    spec: {
      restartPolicy: "Never",
      ...pod,
      containers: pod.containers.map(withEnv),
      initContainers: pod.initContainers?.map(withEnv),
    },
  };
  const defaults = { backoffLimit: 0, activeDeadlineSeconds: progressDeadline(spec) / SECOND };
  return {
    apiVersion: KINDS.Job.apiVersion,
    kind: KINDS.Job.kind,
    metadata: { name, namespace: metadata.namespace },
    spec: { ...defaults, ...given, template, suspend: true },
  };
}

export function jobFor(release: Release, observed: Observed, running: Running): Job {
  const { metadata, status } = release;
  const variables = variablesOf(undefined, release, claimOf(release));
  const side = (name: "canary" | "stable"): Variables => ({
    [`BATON_${name.toUpperCase()}_SERVICE`]: variables[`${name}.service`],
    [`BATON_${name.toUpperCase()}_ADDRESS`]: addressOf(serviceNamed(observed, variables[`${name}.service`])),
  });
  const env = { ...side("canary"), ...side("stable"), BATON_RELEASE: metadata.name, BATON_STEP: String(status.step) };
  const spec = withVariables(running.rules.metric.job?.spec ?? {}, variables);
  const job = suspendedJob(release, jobName(release, running), spec, env);
  const labels = { ...copiedLabels(observed.target?.metadata.labels), ...ownership(release).labels };
  return marked(withMetadata(job, { labels, ownerReferences: [referenceTo(release)] }), markOf(release, "copy"));
}

/** Any other `{{…}}` is left as it is, for the tool that the Job runs. */
function withVariables(spec: object, variables: Variables): object {
  const filled = (text: string): string =>
    text.replace(
      /\{\{\s*([\w.]+)\s*\}\}/g,
      (whole, name: string) => (Object.hasOwn(variables, name) ? variables[name] : undefined) ?? whole,
    );
  return JSON.parse(JSON.stringify(spec), (_, value) => (typeof value === "string" ? filled(value) : value));
}

/** `host:port`, for the Service's first port. One with no ClusterIP has only its name. */
function addressOf(service: Service | undefined): string | undefined {
  if (!service) return undefined;
  const { clusterIP = "None", ports: [first] = [] } = service.spec;
  const { name, namespace } = service.metadata;
  const host =
    clusterIP === "None" ? `${name}.${namespace}.svc` : clusterIP.includes(":") ? `[${clusterIP}]` : clusterIP;
  return first ? `${host}:${first.port}` : host;
}
