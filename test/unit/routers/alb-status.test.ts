import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { albArns } from "../../../shared/adapters/routers/alb/status.ts";
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { Ingress } from "../../../shared/adapters/routers/ingress.ts";
import { albIngress, httpRoute, type RuleSketch } from "../../fixtures/routes.ts";
import {
  type AlbWorld,
  type Elbv2StandIn,
  LOAD_BALANCER_ARN,
  startElbv2,
  targetGroupArn,
} from "../../stand-ins/elbv2.ts";
import { API, drive, WEB } from "./drive.ts";

const AWS = { region: "eu-west-1", credentials: async () => ({ accessKeyId: "test", secretAccessKey: "test" }) };
const HEALTHY = { "web-canary": ["initial", "healthy"] };

let world: AlbWorld | Promise<AlbWorld>;
let standIn: Elbv2StandIn;

beforeAll(async () => {
  standIn = await startElbv2(() => world);
  vi.stubEnv("AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2", standIn.url);
});
afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  vi.unstubAllEnvs();
  await standIn.stop();
});

function provisioned(rules?: RuleSketch[]): Ingress {
  return { ...albIngress(rules), status: { loadBalancer: { ingress: [{ hostname: "k8s-shop.elb.example" }] } } };
}

function at(weight: number, rules?: RuleSketch[]): Ingress {
  return drive(ROUTERS.albIngress).set(provisioned(rules), { weight }).route;
}

function verify(written: Ingress, live: Partial<AlbWorld> = {}): Promise<string | undefined> {
  world = { ingress: written, health: HEALTHY, ...live };
  return ROUTERS.albIngress.verify(written, WEB, AWS);
}

describe("verify", () => {
  it("passes when the weights are live and a canary target is healthy", async () => {
    expect(await verify(at(10))).toBeUndefined();
  });

  it("says which weights are live while they differ", async () => {
    expect(await verify(at(50), { ingress: at(10) })).toContain(
      "forwards to [web-canary:80=10, web:80=90], not yet to [web-canary:80=50, web:80=50]",
    );
  });

  it("waits for every listener", async () => {
    expect(await verify(at(50), { lagging: at(10) })).toMatch(/not yet/);
  });

  it("waits at weight 0 for the canary's target group, but not for targets", async () => {
    expect(await verify(at(0), { ingress: provisioned() })).toMatch(/not yet/);
    expect(await verify(at(0), { health: {} })).toBeUndefined();
  });

  it("waits after a restore until the canary's target group is gone", async () => {
    expect(await verify(provisioned(), { ingress: at(0) })).toMatch(/not yet to \[web:80\]/);
    expect(await verify(provisioned())).toBeUndefined();
  });

  it("holds while the canary has weight and no healthy target", async () => {
    expect(await verify(at(10), { health: { "web-canary": ["unhealthy"] } })).toMatch(
      /no healthy target \(unhealthy\)/,
    );
    expect(await verify(at(10), { health: {} })).toMatch(/none is registered/);
  });

  it("does not wait for another Release's weights", async () => {
    const live = at(10, [
      {
        to: [
          { name: "web", weight: 70 },
          { name: "api", weight: 30 },
        ],
      },
    ]);
    expect(
      await verify(drive(ROUTERS.albIngress, API).set(live, { weight: 50 }).route, { ingress: live }),
    ).toBeUndefined();
  });

  it("reads more target groups than one call for tags takes", async () => {
    const rules = Array.from({ length: 11 }, (_, i) => ({ on: `r${i}`, to: [{ name: "web", port: 8000 + i }] }));
    const before = standIn.calls.length;
    expect(await verify(at(10, rules))).toBeUndefined();
    expect(standIn.calls.slice(before).filter((call) => call === "DescribeTags")).toHaveLength(2);
  });

  it("says so when there is no load balancer", async () => {
    expect(await verify(albIngress())).toMatch(/names no load balancer yet/);
    expect(await verify(at(10), { ingress: undefined })).toMatch(/no load balancer is named k8s-shop.elb.example/);
  });

  it.each([
    [403, "AccessDenied", /AccessDenied: no\); allow elasticloadbalancing:DescribeLoadBalancers/],
    [400, "Throttling", /Throttling: no\)$/],
  ])("returns a %i %s as its reason", async (status, code, reason) => {
    expect(await verify(at(10), { error: { status, code, message: "no" } })).toMatch(reason);
  });

  it("gives up on an API that does not answer", async () => {
    const soon = AbortSignal.timeout(100);
    vi.spyOn(AbortSignal, "timeout").mockReturnValue(soon);
    world = new Promise(() => {});
    expect(await ROUTERS.albIngress.verify(at(10), WEB, AWS)).toMatch(/no answer within 10 s/);
  });
});

describe("albArns", () => {
  it("gives the load balancer and each Service's target groups", async () => {
    world = { ingress: at(0), health: {} };
    expect(await albArns(at(0), WEB, AWS)).toEqual({
      loadBalancer: LOAD_BALANCER_ARN,
      stable: [targetGroupArn("web")],
      canary: [targetGroupArn("web-canary")],
    });
  });

  it("gives nothing before there is a load balancer", async () => {
    expect(await albArns(albIngress(), WEB, AWS)).toBeUndefined();
  });
});

it("a Gateway's route counts only once the load balancer has it, whatever its status says", async () => {
  const conditions = ["Accepted", "ResolvedRefs"].map((type) => ({ type, status: "True", observedGeneration: 1 }));
  const plain = httpRoute(undefined, { generation: 1 });
  const route = {
    ...plain,
    status: { parents: [{ parentRef: plain.spec.parentRefs[0], controllerName: "gateway.k8s.aws/alb", conditions }] },
  };
  const [idle, split] = [0, 10].map((weight) => drive(ROUTERS.httpRoute).set(route, { weight }).route);
  const kube = {
    get: async () => ({ status: { addresses: [{ value: "k8s-shop.elb.example" }] } }),
    list: async () =>
      ["web", "web-canary"].map((name) => ({
        spec: { serviceRef: { name, port: 80 }, targetGroupARN: targetGroupArn(name) },
      })),
  };
  const { verify, checkHealth } = ROUTERS.httpRoute;
  world = { ingress: provisioned(), route: idle, health: {} };
  expect(await verify(idle, WEB, AWS, kube)).toBeUndefined();
  expect(await checkHealth(idle, WEB, ["web-canary"], AWS, kube)).toMatch(/web-canary has no healthy target/);
  expect(await verify(split, WEB, AWS, kube)).toMatch(/not yet to \[web-canary:80=10, web:80=90\]/);
  world = { ...world, route: split, health: HEALTHY };
  expect(await verify(split, WEB, AWS, kube)).toBeUndefined();
});
