import { clip } from "../../contract/problems.ts";
import { withoutEchoes } from "../../core/kubernetes/redaction.ts";
import type { KubeResponse } from "./transport.ts";

/** The API server answered, and said no. */
export class KubeError extends Error {
  override readonly name = "KubeError";
  readonly status: number;
  readonly retryAfterSeconds: number | undefined;

  constructor({ status, body, retryAfterSeconds }: KubeResponse) {
    const explanation = typeof body === "string" ? body : (body as { message?: string } | null)?.message;
    super(clip(withoutEchoes(explanation?.trim() || `HTTP ${status}`), 1500));
    this.status = status;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export function hasStatus(error: unknown, ...statuses: readonly number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

/** For `catch`: gives `fallback` where the API server answered with this status, and rethrows any other error. */
export function ifStatus<T>(status: number, fallback: T): (error: unknown) => T {
  return (error) => {
    if (hasStatus(error, status)) return fallback;
    throw error;
  };
}

/** The object changed, appeared or vanished since it was observed: read it again. */
export function isStale(error: unknown): boolean {
  return hasStatus(error, 404, 409, 410);
}

/** Rights, admission or quota: the same call would be refused again. Anything else is a passing fault. */
export function isRefusal(error: unknown): error is KubeError {
  return hasStatus(error, 400, 403, 413, 422);
}

/** The caller lacks a right, as opposed to the object being unacceptable. */
export function isUnauthorized(error: unknown): boolean {
  return hasStatus(error, 403) && /\bcannot \w+ resource\b/.test(error.message);
}
