// Gateway API ranks the rules of all routes for a host together.
import { expect, test } from "vitest";
import { modelShop } from "../../fixtures/model-shop.ts";
import { httpRoute } from "../../fixtures/routes.ts";
import { canary } from "../../fixtures/workloads.ts";
import { BY_HEADER } from "./drive.ts";

const HEADER_ROUTE = {
  steps: [{ setCanaryScale: { replicas: 1 } }, { setHeaderRoute: { name: "testers", match: BY_HEADER } }],
};
const STICKY = { steps: [{ setWeight: 20 }], stickiness: { cookie: "side" } };
const WEIGHTS = { steps: [{ setWeight: 20 }] };
const tests = (name: string) => [{ type: "Exact", name, value: "yes" }];
const matching = (match: object) => ({ extra: { matches: [{ path: { type: "PathPrefix", value: "/" }, ...match }] } });

test.for([
  ["wins by a query parameter", true, { rule: matching({ queryParams: tests("beta") }) }],
  ["wins by a header, and is newer", true, { rule: matching({ headers: tests("x-beta") }) }],
  ["wins by a header, and is older", false, { rule: matching({ headers: tests("x-beta") }), older: true }],
  ["wins by its age", true, { older: true }],
  ["wins by its age, against a cookie", true, { older: true, release: STICKY }],
  ["wins by its age, against weights alone", false, { older: true, release: WEIGHTS }],
  ["loses already", false, {}],
  ["has another path", false, { older: true, rule: { on: "pay" } }],
  ["has another host", false, { older: true, spec: { hostnames: ["pay.example"] } }],
  ["has any host", false, { older: true, spec: { hostnames: undefined } }],
  ["has another Gateway", false, { older: true, spec: { parentRefs: [{ name: "other" }] } }],
  ["leads to the same Service", false, { older: true, rule: { to: [{ name: "web" }] } }],
] as const)(
  "a route that %s refuses the Release: %s",
  async ([, refused, { rule, spec, older, release = HEADER_ROUTE }]) => {
    const shop = await modelShop();
    const route = (name: string, sketch: object, more?: object) => {
      const made = httpRoute([{ to: [{ name: "web" }], ...sketch }], { namespace: shop.namespace, name });
      return { ...made, spec: { ...made.spec, hostnames: ["shop.example"], ...more } };
    };
    // Names decide between routes of the same second, so they are in the order of age.
    const rival = route(older ? "pay" : "www", { to: [{ name: "pay" }], ...rule }, spec);
    for (const each of older ? [rival, route("web", {})] : [route("web", {}), rival]) await shop.apply(each);
    const { steps, ...settings } = release;
    const file = shop.releaseFile("v2", canary(steps, { router: { httpRoute: { name: "web" } }, ...settings }));
    const { code, stderr } = await shop.baton("plan", "-f", file);
    expect(stderr).toMatch(refused ? /would outrank spec.rules\[0\] of HTTPRoute .*(pay|www), which serves/ : /^$/);
    expect(code).toBe(refused ? 2 : 0);
  },
);
