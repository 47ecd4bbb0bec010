import { KINDS } from "../../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf } from "../../../core/kubernetes/objects.ts";
import type { Backends, Split } from "../../../core/model/router.ts";
import { isBatonsOwn } from "../../../core/ownership/marks.ts";
import { ofKind } from "../driver.ts";
import type { Ingress } from "../ingress.ts";
import { rulesTo, setting } from "./ingress.ts";

interface IngressClass extends KubeObject {
  readonly spec?: { readonly controller?: string };
}

/** Any other controller would take the canary Ingress for a rival, and might give it all the traffic. */
export function classProblem({ metadata, spec }: Ingress, neighbours: readonly KubeObject[]): string | undefined {
  const name = spec?.ingressClassName ?? metadata.annotations?.["kubernetes.io/ingress.class"];
  const { controller } =
    ofKind<IngressClass>(neighbours, KINDS.IngressClass).find((each) =>
      name
        ? each.metadata.name === name
        : each.metadata.annotations?.["ingressclass.kubernetes.io/is-default-class"] === "true",
    )?.spec ?? {};
  if (controller ? /^(?!nginx\.org\/).*nginx/.test(controller) : name === "nginx") return undefined;
  const found = controller ? `its controller is ${controller}` : "its IngressClass is not known";
  return `${found}, and only one that follows ingress-nginx's annotations can split it; name such a class in ingressClassName, or use another router`;
}

export function ingressProblem(
  ingress: Ingress,
  { namespace, stable, replaces }: Backends,
  neighbours: readonly KubeObject[],
): string | undefined {
  if (setting(ingress, "canary") === "true") return "it is a canary Ingress itself; name the main one";
  if (setting(ingress, "ssl-passthrough") === "true")
    return "it passes TLS through, so its requests cannot be split; remove ssl-passthrough";
  const placesOf = (each: Ingress, services?: readonly (string | undefined)[]): string[] =>
    (services ? services.flatMap((service) => rulesTo(each, service)) : (each.spec?.rules ?? [])).flatMap(
      ({ host = "", http }) => http?.paths.map(({ path = "/" }) => host + path) ?? [],
    );
  const places = placesOf(ingress, [stable, replaces]);
  if (places.length === 0) {
    return `no backend points at Service ${namespace}/${replaces ?? stable}; add one in a rule, or name the route that serves it in spec.router`;
  }
  const rival = ofKind<Ingress>(neighbours, KINDS.Ingress).find(
    (each) =>
      !isBatonsOwn(each) &&
      setting(each, "canary") === "true" &&
      placesOf(each).some((place) => places.includes(place)),
  );
  return rival && `${nameOf(rival)} is its canary already, and a path can have only one; delete that`;
}

export function stepProblem({ matches, mirror }: Split): string | undefined {
  if (mirror > 0) return "a canary Ingress cannot mirror requests; remove the setMirrorRoute step";
  const cookies = matches.flatMap(({ cookie }) => cookie ?? []);
  if (cookies.length > 1 || matches.length - cookies.length > 1) {
    return "a canary Ingress takes one header and one cookie at a time; end the other setHeaderRoute first";
  }
  return cookies.some(({ value }) => value !== "always")
    ? 'a canary Ingress knows only the cookie value "always"; match on that'
    : undefined;
}
