import { digest } from "./values.ts";

/** On what Baton made and will remove: the UID of the Release. */
export const OWNER_LABEL = "baton.dev/release";

const LABEL_LENGTH = 63;

/** Leaves room for the ReplicaSet's hash and the pod's suffix within a host name. */
export const DEPLOYMENT_LENGTH = 47;

function joined(base: string, suffix: string, length: number): string {
  return `${base.slice(0, length - suffix.length - 1).replace(/[-.]+$/, "")}-${suffix}`;
}

/** Unique to one attempt of one Release, so that a late write never meets another's canary. */
export function canaryName(target: string, releaseUid: string, attempt: number): string {
  return joined(target, `canary-${digest([releaseUid, attempt])}`, DEPLOYMENT_LENGTH);
}

/** `<service>-<role>`. A name that has to be cut gains a digest, which keeps it distinct. */
export function serviceCopyName(service: string, role: "canary" | "primary"): string {
  const plain = `${service}-${role}`;
  return plain.length <= LABEL_LENGTH ? plain : joined(service, `${digest(service)}-${role}`, LABEL_LENGTH);
}

/** The name of a Release that Baton makes. The same cause gives the same name, so it is made once. */
export function derivedReleaseName(target: string, role: string, cause: unknown): string {
  return joined(target, `${role}-${digest(cause)}`, LABEL_LENGTH);
}

/** A `pod-template-hash` for one attempt of one Release, in Kubernetes' own alphabet, which spells no words. */
export function canaryHash(releaseUid: string, attempt: number): string {
  return digest([releaseUid, attempt], 10).replace(/./g, (hex) => "456789bcdfghjklm".charAt(Number.parseInt(hex, 16)));
}
