import type { BackendRef, Filter } from "./route.ts";

const MODIFIER = "ResponseHeaderModifier";

const isSetCookie = ({ name }: { readonly name: string }): boolean => name.toLowerCase() === "set-cookie";

export function setCookieOf({ filters = [] }: BackendRef): string | undefined {
  return filters.flatMap((filter) => filter.responseHeaderModifier?.add ?? []).find(isSetCookie)?.value;
}

/** A backend may have only one filter of a type, so the header joins the user's if there is one. */
export function withSetCookie({ filters = [], ...backend }: BackendRef, value: string | undefined): BackendRef {
  const all = filters.some(({ type }) => type === MODIFIER) ? filters : [...filters, { type: MODIFIER }];
  const next = all.flatMap((filter: Filter): Filter | [] => {
    if (filter.type !== MODIFIER) return filter;
    const { add = [], ...rest } = filter.responseHeaderModifier ?? {};
    const headers = [...add.filter((each) => !isSetCookie(each)), ...(value ? [{ name: "Set-Cookie", value }] : [])];
    const responseHeaderModifier = { ...rest, ...(headers.length > 0 && { add: headers }) };
    return Object.keys(responseHeaderModifier).length > 0 ? { ...filter, responseHeaderModifier } : [];
  });
  return next.length > 0 ? { ...backend, filters: next } : backend;
}
