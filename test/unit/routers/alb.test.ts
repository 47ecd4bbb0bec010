import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { Ingress } from "../../../shared/adapters/routers/ingress.ts";
import { withMetadata } from "../../../shared/core/kubernetes/objects.ts";
import type { Routed } from "../../../shared/core/model/router.ts";
import { albIngress, weightsOf } from "../../fixtures/routes.ts";
import { BY_HEADER, drive } from "./drive.ts";

const { set, restore, check, share } = drive(ROUTERS.albIngress);
const ROOT = "alb.ingress.kubernetes.io/actions.root";
const textOf = ({ route }: Routed): string => route.metadata.annotations?.[ROOT] ?? "";
const withText = (text: string): Ingress => withMetadata(albIngress(), { annotations: { [ROOT]: text } });

describe("actions", () => {
  const stickiness = { targetGroupStickinessConfig: { enabled: true, durationSeconds: 200 } };
  const sticky = albIngress([{ to: [{ name: "web" }], extra: stickiness }]);

  it("lists the canary at weight 0 until the split ends", () => {
    const shared = {
      on: "a",
      to: [
        { name: "web", weight: 1 },
        { name: "api", weight: 1 },
      ],
    };
    const idle = set(albIngress([{ to: [{ name: "web" }] }, shared]), {});
    expect(weightsOf(idle.route)).toEqual(["web=100 web-canary=0", "web=1 web-canary=0 api=1"]);
    expect(weightsOf(restore(idle).route)).toEqual(["web", "web=1 api=1"]);
  });

  it("keeps stickiness", () => {
    expect(JSON.parse(textOf(set(sticky, { weight: 10 }))).forwardConfig).toMatchObject(stickiness);
  });

  it("keeps an edit made mid-release rather than the old text", () => {
    const split = set(sticky, { weight: 10 });
    const restored = restore({ ...split, route: withText(textOf(split).replace("200", "60")) });
    expect(JSON.parse(textOf(restored)).forwardConfig).toEqual({
      targetGroups: [{ serviceName: "web", servicePort: 80 }],
      targetGroupStickinessConfig: { enabled: true, durationSeconds: 60 },
    });
  });

  it("reads capitalised fields and named ports, and gives back the exact text", () => {
    const text =
      '{ "Type":"forward",\n "ForwardConfig":{"TargetGroups":[{"ServiceName":"web","ServicePort":"http"}]} }\n';
    const split = set(withText(text), { weight: 10 });
    expect(JSON.parse(textOf(split)).forwardConfig.targetGroups[1]).toEqual({
      serviceName: "web-canary",
      servicePort: "http",
      weight: 10,
    });
    expect(textOf(restore(split))).toBe(text);
  });

  it("keeps the weight of a target group given by ARN", () => {
    const targetGroups = [
      { serviceName: "web", servicePort: 80, weight: 70 },
      { targetGroupARN: "arn:legacy", weight: 30 },
    ];
    const split = set(withText(JSON.stringify({ type: "forward", forwardConfig: { targetGroups } })), { weight: 10 });
    expect(JSON.parse(textOf(split)).forwardConfig.targetGroups[2]).toEqual(targetGroups[1]);
  });

  it.each(['{"type":"redirect","redirectConfig":{}}', "{not json", "null"])(
    "leaves the annotation %s alone",
    (text) => {
      expect(set(withText(text), { weight: 10 })).toStrictEqual({ route: withText(text), memo: {} });
    },
  );

  it("ignores an action that no backend uses, but takes the canary out of it", () => {
    const unused = { ...albIngress(), spec: {} };
    expect(share(unused)).toBeUndefined();
    expect(set(unused, { weight: 10 }).route).toStrictEqual(unused);
    const split = set(albIngress(), { weight: 10 });
    expect(set({ ...split, route: { ...split.route, spec: {} } as Ingress }, { weight: 10 }).route).toStrictEqual(
      unused,
    );
  });
});

describe("check", () => {
  const direct = (name: string): Ingress => ({
    ...withMetadata(albIngress(), { annotations: undefined }),
    spec: { rules: [{ http: { paths: [{ backend: { service: { name, port: { number: 80 } } } }] } }] },
  });

  it("prints the edit that a direct backend needs", () => {
    expect(check(direct("web"))?.split("\n")).toEqual([
      "Ingress shop/web: it points at the Service web directly, and only a forward action has weights; make this edit once:",
      "  metadata.annotations:",
      `    alb.ingress.kubernetes.io/actions.web-80: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"web","servicePort":80,"weight":100}]}}'`,
      "  spec.rules[0].http.paths[0].backend:",
      "    service: {name: web-80, port: {name: use-annotation}}",
    ]);
  });

  it.each(["web", "w".repeat(63)])("accepts the Ingress for %s once the edit is made", (stable) => {
    const router = drive(ROUTERS.albIngress, { namespace: "shop", stable, canary: "web-canary" });
    const edit = parse(router.check(direct(stable))?.replace(/.*\n/, "") ?? "");
    const annotations = edit["metadata.annotations"];
    const spec = { rules: [{ http: { paths: [{ backend: edit["spec.rules[0].http.paths[0].backend"] }] } }] };
    expect(router.check(withMetadata({ ...direct(stable), spec }, { annotations }), { weight: 1 })).toBeUndefined();
    expect(Object.keys(annotations)[0]).toMatch(/\/.{1,63}$/);
  });

  it("refuses a default backend that bypasses the action", () => {
    const route = albIngress();
    const spec = { ...route.spec, defaultBackend: { service: { name: "web", port: { name: "http" } } } };
    expect(check({ ...route, spec } as Ingress)).toContain("spec.defaultBackend:");
  });

  it("refuses mirrors and matches", () => {
    expect(check(albIngress(), { mirror: 10 })).toMatch(/remove the setMirrorRoute step/);
    expect(check(albIngress(), { matches: [BY_HEADER] })).toMatch(/remove the setHeaderRoute step/);
  });

  it("refuses an annotation that is not JSON", () => {
    expect(check(withText("{not json"))).toContain(`${ROOT}, which is missing or is not JSON`);
  });

  it("refuses a sixth target group", () => {
    const to = ["web", "a", "b", "c", "d"].map((name) => ({ name, weight: 100 }));
    expect(check(albIngress([{ to }]))).toMatch(/6 target groups/);
  });
});
