import { Agent } from "node:http";
import { expect, onTestFinished } from "vitest";
import { eventually } from "../e2e/harness/eventually.ts";
import { holdAt, service } from "../fixtures/workloads.ts";
import { ingress, ROUTED, releaseOf, route } from "./harness/manifests.ts";
import { type Entrance, request } from "./harness/request.ts";
import { testWithApp } from "./harness/test.ts";
import { Traffic } from "./harness/traffic.ts";

const test = testWithApp();

const BOTH = {
  routers: [ROUTED.router, { nginxIngress: { name: "web" } }],
  stickiness: { cookie: "side", maxAge: "1h" },
};

/** A user who first met this version, with the cookies that the answer set. */
async function userOf(entrance: Entrance, version: string): Promise<Entrance> {
  const { cookies } = await eventually(
    () => request(entrance),
    (reply) => reply.version === version && reply.cookies,
  );
  return { ...entrance, headers: { ...entrance.headers, cookie: cookies } };
}

async function versionsFor(user: Entrance): Promise<string[]> {
  const replies = [];
  for (let count = 0; count < 40; count++) replies.push(await request(user));
  return [...new Set(replies.map((reply) => reply.version ?? reply.failure))];
}

test("an HTTPRoute and an Ingress are split together, keep their users, and are aborted and promoted", async ({
  app,
}) => {
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const entrances = ["route", "ingress"].map((name) => ({
    name,
    url: app.settings.gatewayUrl,
    headers: { host: `${name}.${app.host}` },
    agent,
  }));
  // Traefik 3.7 sends an NGINX Ingress's requests to terminating pods too, in any rollout.
  await app.deploy({ replicas: 2, signsOff: true });
  await app.create(service());
  const originals = [
    await app.create(route(app.settings, `route.${app.host}`)),
    await app.create(ingress(`ingress.${app.host}`)),
  ];
  await eventually(
    () => Promise.all(entrances.map(request)),
    (replies) => replies.every(({ version }) => version),
  );
  const traffic = new Traffic(entrances[0], entrances[1], 2);
  app.traffic = traffic;

  const splitAt = async (version: string, weight: number): Promise<Entrance[]> => {
    await app.start(version, releaseOf(version, holdAt(weight), BOTH));
    await app.paused(version, 1);
    for (const load of [traffic.gateway, traffic.service]) await traffic.expectShare(load, version, weight);
    for (const entrance of entrances)
      expect(await versionsFor(await userOf(entrance, "v1")), entrance.name).toEqual(["v1"]);
    const users = await Promise.all(entrances.map((entrance) => userOf(entrance, version)));
    for (const user of users) expect(await versionsFor(user), user.name).toEqual([version]);
    return users;
  };

  const users = await splitAt("v2", 10);
  await app.baton("abort", "v2");
  await app.until("v2", ({ stage }) => stage === "drain" || stage === "remove");
  await traffic.expectOnly("v1");
  for (const user of users) expect(await versionsFor(user), user.name).toEqual(["v1"]);
  await app.ends("v2", "Aborted");

  await splitAt("v3", 5);
  for (const user of users)
    expect(await versionsFor(user), `${user.name} with the last Release's cookie`).toContain("v1");
  await app.baton("promote", "v3");
  await app.ends("v3", "Succeeded");
  await traffic.expectOnly("v3");
  await traffic.expectNoLoss();
  const left = [...(await app.list("HTTPRoute")), ...(await app.list("Ingress"))];
  expect(left.map(({ spec }) => spec)).toEqual(originals.map(({ spec }) => spec));
  expect(JSON.stringify([left, await app.list("Service")])).not.toMatch(/baton\.dev|-canary|affinity"/);
});
