import type { VirtualService } from "./route.ts";

/** What Istio has against the route. By default it writes no status, which leaves nothing to wait for. */
export function statusProblem({ metadata, status }: VirtualService): string | undefined {
  const error = status?.validationMessages?.find(({ level }) => level?.toUpperCase() === "ERROR");
  if (error) {
    const finding = [error.type?.code, error.type?.name].filter(Boolean).join(" ") || "an error";
    return `Istio's analysis reports ${finding}; run "istioctl analyze -n ${metadata.namespace}" for the details`;
  }
  const reconciled = status?.conditions?.find(({ type }) => type === "Reconciled");
  if (!reconciled) return undefined;
  const observed = reconciled.observedGeneration ?? status?.observedGeneration;
  if (observed !== undefined && Number(observed) !== metadata.generation) {
    return `Istio has not reported on generation ${metadata.generation} yet; if this lasts, check that istiod runs`;
  }
  if (reconciled.status === "True") return undefined;
  return `Istio has not brought it to every proxy yet${reconciled.message ? ` (${reconciled.message})` : ""}`;
}
