/** A provider's answer to one query. Only a `value` can pass a check, and it is always finite. */
export type Reading =
  | { readonly kind: "value"; readonly value: number }
  | { readonly kind: "noData"; readonly why: string }
  /** The provider asks to be left alone for a while. That says nothing of the canary. */
  | { readonly kind: "throttled"; readonly why: string; readonly afterSeconds?: number }
  | { readonly kind: "error"; readonly why: string };
