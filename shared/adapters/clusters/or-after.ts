/** What `work` gives, or else `fallback` once the time is up. The work is not stopped. */
export function orAfter<T>(milliseconds: number, work: Promise<T>, fallback: T): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds, fallback);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
