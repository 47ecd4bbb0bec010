import { expect, it } from "vitest";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import { httpRoute, virtualService, weightsOf } from "../../fixtures/routes.ts";
import { BY_HEADER, drive, STICKY } from "./drive.ts";

const gateway = drive(ROUTERS.httpRoute);
const istio = drive(ROUTERS.istioVirtualService);
const SPLIT = { weight: 10, sticky: STICKY };

it.each([
  [
    gateway,
    httpRoute(),
    ({ rules }) => rules,
    (rule) => rule.backendRefs.map(({ filters }) => filters[0].responseHeaderModifier.add[0].value),
    (rule) => rule.matches.map(({ headers }) => headers[0].value),
  ],
  [
    istio,
    virtualService(),
    ({ http }) => [http.at(-1), ...http.slice(0, -1)],
    (rule) => rule.route.map(({ headers }) => headers.response.add["Set-Cookie"]),
    (rule) => rule.match.map(({ headers }) => headers.cookie.regex),
  ],
])(
  "each side's cookie leads back to that side alone, and only in its own Release (%#)",
  (router, route, rulesOf, cookiesOf, patternsOf) => {
    const [weighted, toCanary, toStable] = rulesOf(router.set(route, SPLIT).route.spec);
    const [stable, canary] = cookiesOf(weighted).map((header) => header.split(";")[0]);
    const takes = (rule, cookie) => patternsOf(rule).some((pattern) => new RegExp(pattern).test(`a=1; ${cookie}; b=2`));
    expect([
      takes(toCanary, canary),
      takes(toCanary, stable),
      takes(toStable, canary),
      takes(toStable, stable),
    ]).toEqual([true, false, false, true]);
    const [, next] = rulesOf(router.set(route, { ...SPLIT, sticky: { ...STICKY, token: "t2" } }).route.spec);
    expect(takes(next, canary)).toBe(false);
  },
);

it("a header route wins over stable's cookie", () => {
  const split = { ...SPLIT, matches: [BY_HEADER] };
  expect(weightsOf(gateway.set(httpRoute(), split).route)).toEqual(["web=90 web-canary=10", "web-canary=1", "web=1"]);
  expect(weightsOf(istio.set(virtualService(), split).route)).toEqual(["web-canary", "web", "web=90 web-canary=10"]);
});

it("the cookie joins a backend's own response headers, and leaves them as they were", () => {
  const filters = [
    { type: "ResponseHeaderModifier", responseHeaderModifier: { add: [{ name: "via", value: "edge" }] } },
  ];
  const route = httpRoute([{ to: [{ name: "web", extra: { filters } }] }]);
  const split = gateway.set(route, SPLIT);
  expect(split.route.spec.rules[0].backendRefs[0].filters).toMatchObject([
    { responseHeaderModifier: { add: [{ name: "via" }, { name: "Set-Cookie" }] } },
  ]);
  expect(gateway.restore(split).route).toStrictEqual(route);
});

it.each([
  [
    [
      {
        to: [
          { name: "web", weight: 70 },
          { name: "api", weight: 30 },
        ],
      },
    ],
    /has other backends too/,
  ],
  [
    [{ to: [{ name: "web" }], extra: { matches: [{ headers: [{ name: "Cookie", value: "a=1" }] }] } }],
    /already matches or sets a cookie/,
  ],
])("it is refused where it would take over another rule's work (%#)", (rules, refusal) => {
  expect(gateway.check(httpRoute(rules), SPLIT)).toMatch(refusal);
});
