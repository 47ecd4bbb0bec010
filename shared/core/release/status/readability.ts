import { campaignStatus } from "../../../contract/campaign-status.ts";
import { describeProblem, type FieldPath } from "../../../contract/problems.ts";
import { releaseStatus } from "../../../contract/release-status.ts";
import { nameOf } from "../../kubernetes/objects.ts";
import { type Versioned, whyTooNew } from "../../model/engine-version.ts";

/** Why the status of a Release or Campaign cannot be shown or swept, or undefined if it can. */
export function whyUnreadable(object: Versioned): string | undefined {
  const schema = object.kind === "Campaign" ? campaignStatus : releaseStatus;
  const [issue] = schema.optional().safeParse(object.status).error?.issues ?? [];
  const problem = issue && describeProblem({ path: ["status", ...(issue.path as FieldPath)], message: issue.message });
  return whyTooNew(object) ?? (problem && `${nameOf(object)} has a status that cannot be read (${problem})`);
}
