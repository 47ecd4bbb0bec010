import type { Job } from "../../model/kinds.ts";
import type { Checker } from "../simulation.ts";

/** That no Job is left is part of "no trace", and that only a completed one passes is part of "no gate is skipped". */
export function jobsRunOnce(): Checker {
  const started = new Set<string>();
  return {
    guarantee: "a Job runs once",
    afterWrite({ app, object, before, after }) {
      const runs = (job: unknown): boolean => job !== undefined && !(job as Job).spec.suspend;
      if (object.kind !== "Job" || runs(before) || !runs(after)) return undefined;
      const key = `${app.site.name}/${object.metadata.name}`;
      if (started.has(key)) return `Job ${object.metadata.name} was started a second time`;
      started.add(key);
      return undefined;
    },
  };
}
