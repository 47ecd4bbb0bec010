import { hasStatus, isStale, KubeError } from "../adapters/kube/errors.ts";

const MAX_TRIES = 5;

/** Runs `work` again while what it observed turns out to be out of date. */
export async function retryOnConflict<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!isStale(error)) throw error;
      if (tries === MAX_TRIES) throw hasStatus(error, 404) ? notServed(error) : error;
    }
  }
}

/** A fresh read finds out that an object or its namespace has gone, so a 404 that lasts is about the kind. */
function notServed({ status, message }: KubeError): KubeError {
  return new KubeError({ status, body: `${message}; if Baton is not installed in this cluster, run: baton install` });
}
