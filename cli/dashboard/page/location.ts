// The fragment holds the token, the filter and what is shown, so that a reload, Back and a new tab all work with no storage.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Address, Filter } from "../api.ts";

export interface Place {
  readonly chosen: Address | undefined;
  readonly filter: Filter;
}

function fragment(): Partial<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** Leaves out what is empty. */
export function queryOf(fields: object): URLSearchParams {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
}

export function token(): string {
  return fragment().token ?? "";
}

export function keyOf({ kind, cluster, namespace, name }: Address): string {
  return [kind, cluster, namespace, name].join("/");
}

/** To a resource or, without one, to the list. The filter stays. */
export function linkTo(address?: Address): string {
  const { search, phase } = fragment();
  return `#${queryOf({ token: token(), search, phase, ...address })}`;
}

/** Replaces the entry of the browser's history, so that Back does not undo a search letter by letter. */
export function replacePlace(changes: Filter | Address): void {
  history.replaceState(null, "", `#${queryOf({ ...fragment(), ...changes })}`);
  dispatchEvent(new Event("hashchange"));
}

export function usePlace(): Place {
  const [fields, setFields] = useState(fragment);
  useEffect(() => {
    const follow = (): void => setFields(fragment());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  const { kind, cluster, namespace, name, search, phase } = fields;
  const chosen = useMemo((): Address | undefined => {
    const known = kind === "Release" || kind === "Campaign";
    return known && cluster && namespace && name ? { kind, cluster, namespace, name } : undefined;
  }, [kind, cluster, namespace, name]);
  return { chosen, filter: useMemo(() => ({ search, phase }), [search, phase]) };
}
