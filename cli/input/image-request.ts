import { BadInput } from "../../shared/contract/problems.ts";
import type { StartRequest } from "../../shared/contract/requests.ts";
import { withDefaultStatus } from "../../shared/core/model/origin.ts";
import { isAborting, isFinal, withoutPolicySettings } from "../../shared/core/model/release.ts";
import { isSameSpec } from "../../shared/core/release/commands/start.ts";
import type { Session } from "../session.ts";
import { parseSubject } from "./subject.ts";

/** `deploy/web --image app=IMAGE`: all other settings come from the target's ReleasePolicy. */
export function imageRequest(session: Session, text: string, pairs: readonly string[], name?: string): StartRequest {
  const subject = parseSubject(text);
  if (subject.kind !== "Target")
    throw new BadInput(`"${text}" is not a target; write deploy/${subject.name}, or give a file with -f`);
  const images = pairs.map((pair) => {
    const [, container, image] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
    if (!container) throw new BadInput(`--image: "${pair}" does not name its container; write --image CONTAINER=IMAGE`);
    return [container, image];
  });
  const change = images.length > 0 ? { images: Object.fromEntries(images) } : undefined;
  return {
    action: "START",
    cluster: session.cluster,
    namespace: session.namespace,
    name,
    spec: { target: subject.target, change },
  };
}

/** The request under the name of the same Release, if an earlier run left that unfinished. */
export async function withResumedName(session: Session, request: StartRequest): Promise<StartRequest> {
  const releases = await session.inspector().releases(request.namespace, request.spec.target);
  const left = releases
    .map(withDefaultStatus)
    .find((each) => !isFinal(each) && !isAborting(each) && isSameSpec(request.spec, withoutPolicySettings(each).spec));
  return { ...request, name: left?.metadata.name };
}
