import { badField, type FieldPath } from "../../../contract/problems.ts";
import { eachMetric } from "../../analysis/checks.ts";
import { type Job, type Labels, nameOf, type Service } from "../../kubernetes/objects.ts";
import { matchesSelector, selects } from "../../kubernetes/selectors.ts";
import { analysesOf } from "../../model/analyses.ts";
import type { Proposal } from "../../model/preflight.ts";
import { suspendedJob } from "./manifest.ts";

/** Baton starts, finds and deletes a Job by itself. */
const RESERVED = ["suspend", "ttlSecondsAfterFinished", "selector", "manualSelector", "managedBy"];

interface Surroundings {
  readonly services: readonly Service[];
  /** Those of the target's selector. */
  readonly matchLabels?: Labels;
  readonly hasCanaryService: boolean;
}

/** Refuses a Job that Baton could not keep track of, or whose pods would be taken for the target's. */
export function checkJobs(
  { spec }: Pick<Proposal, "spec">,
  { services, matchLabels = {}, hasCanaryService }: Surroundings,
): void {
  for (const [place, analysis] of analysesOf(spec)) {
    eachMetric(analysis, place, ({ job }, at) => {
      if (!job) return;
      const refusal = (field: string, message: string): Error =>
        badField([...at, "job", "spec", ...field.split(".")], message);
      const reserved = RESERVED.find((field) => field in job.spec);
      if (reserved) throw refusal(reserved, "is Baton's to set; remove it");
      const { template } = job.spec as Partial<Job["spec"]>;
      const isList = (value: unknown): boolean => Array.isArray(value) && value.every((each) => each instanceof Object);
      const { containers, initContainers = [] } = template?.spec ?? {};
      const wellFormed =
        isList(containers) &&
        isList(initContainers) &&
        [containers ?? [], initContainers].flat().every(({ env = [] }) => isList(env));
      if (!wellFormed)
        throw refusal("template.spec.containers", "must be a list of containers, each with a list as its env");
      const { labels } = template?.metadata ?? {};
      const service = services.find((each) => selects(each, labels));
      const counted = Object.keys(matchLabels).length > 0 && matchesSelector({ matchLabels }, labels);
      if (service || counted)
        throw refusal(
          "template.metadata.labels",
          `${service ? nameOf(service) : spec.target.name} would select the Job's pods; give them other labels`,
        );
      if (!hasCanaryService && JSON.stringify(job.spec).includes("BATON_CANARY_")) {
        throw refusal("template", "uses BATON_CANARY_…, but no one Service selects the pods; name one in spec.service");
      }
    });
  }
}

/** One Job for each metric that is one, for a dry run. */
export function trialJobs(proposal: Proposal): [FieldPath, Job][] {
  return analysesOf(proposal.spec).flatMap(([place, { metrics = [] }]) =>
    metrics.flatMap(({ job, template }, index): [FieldPath, Job][] => {
      const path = [...place, ...(template === undefined ? ["metrics", index, "job"] : ["templates", template])];
      // A variable has no value yet, and may stand where braces are not allowed.
      const spec = job && JSON.parse(JSON.stringify(job.spec).replace(/\{\{[\w. ]+\}\}/g, "x"));
      return spec ? [[path, suspendedJob(proposal, "baton-trial", spec)]] : [];
    }),
  );
}
