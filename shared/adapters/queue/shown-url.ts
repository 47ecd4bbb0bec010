/** A queue's URL for a message or a page. The URL of a queue of `baton dev` is a credential, so its secret is left out. */
export function shownUrl(queueUrl: string): string {
  return queueUrl.replace(/\/[0-9a-f]{48}(?=\/|$)/, "/…");
}
