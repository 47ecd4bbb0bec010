// The fragment holds the token and what is shown, so that a reload, Back and a new tab all work with no storage.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Address } from "../api.ts";

export function token(): string {
  return new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
}

export function linkTo({ kind, cluster, namespace, name }: Address): string {
  return `#${new URLSearchParams({ token: token(), kind, cluster, namespace, name })}`;
}

export function useChosen(): Address | undefined {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return useMemo(() => {
    const { kind, cluster, namespace, name } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
    const known = kind === "Release" || kind === "Campaign";
    return known && cluster && namespace && name ? { kind, cluster, namespace, name } : undefined;
  }, [hash]);
}
