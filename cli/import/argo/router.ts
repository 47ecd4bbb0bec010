import { dnsLabel, flag, objectName } from "../../../shared/contract/fields.ts";
import type { PolicySpec } from "../../../shared/contract/policy.ts";
import type { CanaryStep } from "../../../shared/contract/strategy.ts";
import type { Conversion } from "../conversion.ts";
import type { Field } from "../field.ts";
import { childOf } from "../manifests.ts";
import { goDuration, NO_ROUTER, type RouterEntry, whole } from "../values.ts";

const GATEWAY_PLUGIN = "argoproj-labs/gatewayAPI";
const NGINX_PREFIX = "nginx.ingress.kubernetes.io";

export function routersOf(routing: Field, service: string | undefined, conversion: Conversion): RouterEntry[] {
  // Baton places and removes its own rules, so it needs no list of them.
  routing.at("managedRoutes").take();
  const scale = routing.at("maxTrafficWeight");
  if ((scale.read(whole) ?? 100) !== 100) scale.refuse("Baton's weights are whole percents; rescale the steps to 100");
  return routing
    .entries()
    .flatMap((each) => (each.key === "plugins" ? each.entries() : each))
    .filter(({ key }) => key !== "managedRoutes" && key !== "maxTrafficWeight")
    .flatMap((each) => {
      const entries = entriesOf(each, service, conversion);
      if (entries?.length === 0) each.refuse("names no route of a kind that Baton drives");
      return entries ?? each.refuse(NO_ROUTER) ?? [];
    });
}

function entriesOf(settings: Field, service: string | undefined, conversion: Conversion): RouterEntry[] | undefined {
  switch (settings.key) {
    case "istio":
      return istio(settings, service, conversion);
    case "alb":
      return alb(settings);
    case "nginx":
      return nginx(settings);
    default:
      return settings.key === GATEWAY_PLUGIN ? gateway(settings) : undefined;
  }
}

/** The entries of a setting that may be given alone or as a list. */
function allOf(settings: Field, single: string, plural: string): Field[] {
  return [settings.at(single), ...settings.at(plural).items()].filter(({ present }) => present);
}

function istio(settings: Field, service: string | undefined, conversion: Conversion): RouterEntry[] {
  const rule = settings.at("destinationRule");
  const destinationRule = rule.present ? rule.at("name").need(objectName) : undefined;
  for (const key of ["stableSubsetName", "canarySubsetName"])
    rule.at(key).waive("Baton splits each subset that has the pods, and adds one for the canary itself");
  return allOf(settings, "virtualService", "virtualServices").map((route) => {
    const [name = "", namespace] = route.at("name").need(objectName).split(".");
    checkRules(route, childOf(conversion.find("VirtualService", name, namespace)?.value, "spec", "http"), service);
    return { istioVirtualService: { name, namespace, destinationRule } };
  });
}

function checkRules(route: Field, rules: unknown, service: string | undefined): void {
  const listed = route
    .at("routes")
    .items()
    .map((each) => each.text());
  const toService = new RegExp(`"host":"${service}[".]`);
  const isSpared = (rule: unknown): boolean =>
    !listed.includes(String(childOf(rule, "name"))) && toService.test(JSON.stringify(rule));
  const every = "Baton splits every rule that leads to the Service";
  const check = `${every}; check that there are no others than these`;
  if (listed.length > 0 && Array.isArray(rules) && rules.some(isSpared)) {
    route.at("routes").refuse(`${every}, and the VirtualService has others than these`);
  } else if (listed.length > 0 && !rules) route.at("routes").note(check);
  for (const key of ["tlsRoutes", "tcpRoutes"]) route.at(key).waive(check);
}

function alb(settings: Field): RouterEntry[] {
  for (const key of ["servicePort", "servicePorts", "rootService"]) {
    settings.at(key).waive("Baton splits each forward action of the Ingress that leads to the Service");
  }
  return allOf(settings, "ingress", "ingresses").map((ingress) => ({ albIngress: { name: ingress.need(objectName) } }));
}

function nginx(settings: Field): RouterEntry[] {
  if (settings.at("annotationPrefix").text(NGINX_PREFIX) !== NGINX_PREFIX)
    settings.at("annotationPrefix").refuse(`Baton writes only annotations of ${NGINX_PREFIX}`);
  return allOf(settings, "stableIngress", "stableIngresses").map((ingress) => ({
    nginxIngress: { name: ingress.need(objectName) },
  }));
}

function gateway(settings: Field): RouterEntry[] {
  const namespace = settings.at("namespace").read(dnsLabel);
  return (["httpRoute", "grpcRoute"] as const).flatMap((kind) =>
    allOf(settings, kind, `${kind}s`).map((route) => {
      if (typeof route.value !== "object") return { [kind]: { name: route.need(objectName), namespace } };
      route.at("useHeaderRoutes").waive("header steps always apply to the route");
      return { [kind]: { name: route.at("name").need(objectName), namespace } };
    }),
  );
}

/** The load balancer names its cookie itself. */
export function stickinessOf(routing: Field): PolicySpec["stickiness"] {
  const settings = routing.at("alb", "stickinessConfig");
  const maxAge = settings.at("durationSeconds").read(goDuration);
  return settings.at("enabled").read(flag) ? { cookie: "baton", maxAge } : undefined;
}

/** What the annotations of Argo's canary Ingress send to the canary from the start. */
export function standingRoutes(routing: Field): CanaryStep[] {
  const annotations = routing.at("nginx", "additionalIngressAnnotations");
  const [header, cookie] = ["canary-by-header", "canary-by-cookie"].map((key) => annotations.at(key).text(""));
  const value = annotations.at("canary-by-header-value").text("always");
  return [
    ...(header ? [{ setHeaderRoute: { name: "by-header", match: { header: { name: header, value } } } }] : []),
    ...(cookie
      ? [{ setHeaderRoute: { name: "by-cookie", match: { cookie: { name: cookie, value: "always" } } } }]
      : []),
  ];
}
