import { describeObject } from "../../../infra/kubernetes/installed.ts";
import type { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import type { Deployment } from "../../../shared/core/kubernetes/objects.ts";
import { digest } from "../../../shared/core/kubernetes/values.ts";
import { UNPAUSE_LABEL } from "../../../shared/core/ownership/marks.ts";
import { isRolledOut, triggerStateOf } from "../../../shared/core/ownership/trigger-labels.ts";
import { PRIMARY_LABEL } from "../../../shared/core/targets/service/primary.ts";
import type { Stack } from "../../installation.ts";

/** What an uninstall leaves, each with what to do about it. `touched` describes the objects that Baton has dealt with. */
export async function remains(kube: KubeClient, touched: ReadonlySet<string>, stack?: Stack): Promise<string[]> {
  const [primaries, deployments] = await Promise.all([
    kube.list(KINDS.Service, { labels: PRIMARY_LABEL }),
    kube.list<Deployment>(KINDS.Deployment, {}),
  ]);
  const paused = deployments.filter((each) => touched.has(describeObject(each)) && staysPaused(each));
  const engine = stack ? `The AWS stack ${stack.name}` : "An AWS stack, if there is one";
  return [
    ...primaries.map((each) => `${describeObject(each)}: a route sends traffic to it; point that back, then delete it`),
    ...paused.map((each) => `${describeObject(each)}: ${pausedAdvice(each)}`),
    `${engine}: take this cluster out of its config, or delete it in CloudFormation`,
  ];
}

/** In a dry run Baton's labels are still on, and they tell whether it would be unpaused. */
function staysPaused(target: Deployment): boolean {
  const { metadata, spec } = target;
  const byRelease = metadata.labels?.[UNPAUSE_LABEL] === digest(spec.template);
  const byTrigger = triggerStateOf(target).pausedBy !== undefined && isRolledOut(target);
  return spec.paused === true && !byRelease && !byTrigger;
}

function pausedAdvice(target: Deployment): string {
  return isRolledOut(target)
    ? "paused, so its next template will not roll out until: kubectl rollout resume"
    : "paused on a template that has not passed; apply the one that you want, then: kubectl rollout resume";
}
