import { type KubeObject, nameOf } from "../../core/kubernetes/objects.ts";

/** A problem with a route, as the user reads it. */
export function about(route: KubeObject, problem: string | undefined): string | undefined {
  return problem && `${nameOf(route)}: ${problem}`;
}
