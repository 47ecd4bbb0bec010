import type { Instant } from "../../core/kubernetes/time.ts";

export interface Lease<T> {
  readonly value: T;
  readonly until: Instant;
}

export interface Renewable<T> {
  get(): Promise<T>;
  /** Has the next `get` fetch anew, unless this value has been replaced already. */
  discard(value: T): void;
}

/** A value that is fetched on first use and again once its lease ends. Callers share a fetch; a failure is not kept. */
export function renewable<T>(fetch: () => Promise<Lease<T>>, now: () => Instant): Renewable<T> {
  let lease: Lease<T> | undefined;
  let fetching: Promise<T> | undefined;
  const renew = async (): Promise<T> => {
    lease = await fetch();
    return lease.value;
  };
  return {
    async get() {
      if (lease && now() < lease.until) return lease.value;
      fetching ??= renew().finally(() => {
        fetching = undefined;
      });
      return fetching;
    },
    discard(value) {
      if (lease?.value === value) lease = undefined;
    },
  };
}
