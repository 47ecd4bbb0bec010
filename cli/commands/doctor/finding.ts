export type CheckResult =
  | { readonly result: "ok" | "skipped"; readonly detail: string }
  | { readonly result: "failed"; readonly detail: string; readonly fix: string };

export type Finding = { readonly check: string } & CheckResult;

export function ok(detail: string): CheckResult {
  return { result: "ok", detail };
}

/** The check could not be made, so nothing is known. */
export function skipped(why: string): CheckResult {
  return { result: "skipped", detail: why };
}

export function failed(detail: string, fix: string): CheckResult {
  return { result: "failed", detail, fix };
}

const DENIED = /AccessDenied|not authorized to perform|CredentialsProviderError|Could not load credentials/;

/** That AWS does not let the caller look says nothing about the engine, which has roles of its own. */
export function failedUnlessDenied(why: string, fix: string): CheckResult {
  return DENIED.test(why) ? skipped(`your AWS credentials do not allow this check: ${why}`) : failed(why, fix);
}

/** The AWS SDK puts the kind of an error in its name. */
export function describeError(error: unknown): string {
  const { name, message, code } = error as NodeJS.ErrnoException;
  return [name === "Error" ? undefined : name, message || code].filter(Boolean).join(": ");
}
