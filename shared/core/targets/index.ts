import { type Release, targetKind } from "../model/release.ts";
import { deploymentTarget } from "./deployment/hold.ts";
import type { Target } from "./driver.ts";
import { serviceTarget } from "./service/primary.ts";

export function targetOf({ spec }: Release): Target {
  return targetKind(spec) === "Service" ? serviceTarget : deploymentTarget;
}
