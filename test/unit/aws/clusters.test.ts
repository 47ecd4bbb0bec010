import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { eksToken } from "../../../shared/adapters/aws/sts.ts";
import { withBreaker } from "../../../shared/adapters/clusters/breaker.ts";
import { configuredClusters } from "../../../shared/adapters/clusters/configured.ts";
import { endpointOf } from "../../../shared/adapters/clusters/stored-kubeconfig.ts";
import type { Transport } from "../../../shared/adapters/kube/transport.ts";
import type { Config } from "../../../shared/contract/config.ts";
import { MINUTE } from "../../../shared/contract/duration.ts";
import { BadInput } from "../../../shared/contract/problems.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { sts, urlOf } from "../../stand-ins/sts.ts";

const OK = { status: 200, body: { items: [] } };

describe("configured clusters", () => {
  const options = { readSecret: async () => "", now: Date.now };
  const of = (clusters: Config["clusters"]) => configuredClusters({ clusters }, options);
  const [a, b] = [{ context: "a" }, { context: "b" }];

  it("default to the only one, or the one that is marked", () => {
    expect(of({ a }).get().name).toBe("a");
    expect(of({ a, b: { ...b, default: true } }).get().name).toBe("b");
    expect(() => of({ a, b }).get()).toThrow("cluster: is required, as none is the default; use one of: a, b");
    expect(() => of({ a: { ...a, default: true }, b: { ...b, default: true } })).toThrow("a is the default already");
  });

  it("refuse an unknown name as bad input, listing the known ones", () => {
    expect(() => of({ a, b }).get("constructor")).toThrow(BadInput);
    expect(() => of({ a, b }).get("c")).toThrow('cluster: "c" is not known; use one of: a, b');
    expect(() => of({}).get("c")).toThrow("add a cluster to baton.config.yaml");
  });

  it("open a context once, on first use, and only where there is a kubeconfig", async () => {
    const openContext = vi.fn(async (): Promise<Transport> => async () => OK);
    const { kube } = configuredClusters({ clusters: { a } }, { ...options, openContext }).get();
    expect(openContext).not.toHaveBeenCalled();
    await Promise.all([kube.list(KINDS.Service, {}), kube.list(KINDS.Service, {})]);
    expect(openContext.mock.calls).toEqual([["a"]]);
    await expect(of({ a }).get().kube.list(KINDS.Service, {})).rejects.toThrow("only the command line");
  });
});

describe("an EKS token", () => {
  const identities = sts();
  const session = identities.issue("arn:aws:iam::123456789012:role/baton");
  const sign = (region: string, expiration?: Date) =>
    eksToken("prod", { region, credentials: async () => ({ ...session, expiration }) }, Date.now());

  it("bears a signature that holds for its own cluster only", async () => {
    const { value } = await sign("eu-west-1");
    expect(identities.verify(value, "prod")).toBe(session.arn);
    expect(() => identities.verify(value, "staging")).toThrow("bad signature");
  });

  it.each([
    ["us-east-1", "https://sts.us-east-1.amazonaws.com"],
    ["cn-north-1", "https://sts.cn-north-1.amazonaws.com.cn"],
  ])("names the STS of %s", async (region, origin) => {
    expect(urlOf((await sign(region)).value).origin).toBe(origin);
  });

  it("is not kept beyond the credentials that signed it", async () => {
    const expiration = new Date(Date.now() + 7 * MINUTE);
    expect((await sign("eu-west-1", expiration)).until).toBeLessThan(expiration.getTime());
  });
});

describe("a kubeconfig in a secret", () => {
  const kubeconfig = (user: object, cluster: object = {}) =>
    JSON.stringify({
      "current-context": "x",
      contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
      clusters: [{ name: "c", cluster: { server: "https://127.0.0.1:1", ...cluster } }],
      users: [
        { name: "other", user: { exec: { command: "true" } } },
        { name: "u", user: { token: "hunter2\n", ...user } },
      ],
    });

  it("gives the current context, whatever the others use", () => {
    expect(endpointOf(kubeconfig({ exec: null }), "lab")).toMatchObject({
      server: "https://127.0.0.1:1",
      headers: { authorization: "Bearer hunter2" },
    });
  });

  it.each([
    ["uses exec", kubeconfig({ exec: { command: "hunter2" } })],
    ["uses auth-provider", kubeconfig({ "auth-provider": { name: "oidc" } })],
    ["uses tokenFile", kubeconfig({ tokenFile: "hunter2" })],
    ["uses client-key", kubeconfig({ "client-key": "hunter2" })],
    ["uses certificate-authority", kubeconfig({}, { "certificate-authority": "hunter2" })],
    ["has no https:// server", kubeconfig({}, { server: "http://127.0.0.1:1" })],
    ["has no current context", "token: hunter2"],
    ["is not a YAML mapping", "token: [hunter2"],
    ["is not a YAML mapping", "hunter2"],
  ])("is refused, and not quoted, when it %s", (problem, text) => {
    expect(() => endpointOf(text, "lab")).toThrow(`the kubeconfig in the secret lab ${problem}`);
    expect(() => endpointOf(text, "lab")).not.toThrow("hunter2");
  });
});

describe("the breaker", () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  const hang: Transport = () => new Promise((_, reject) => setTimeout(reject, 10_000, new Error("timed out")));

  function guarded(first: Transport) {
    const inner = vi.fn(first);
    const transport = withBreaker("prod", inner, Date.now);
    const call = () => transport({ method: "GET", path: "/api" }).then(({ status }) => status, String);
    const after = async (milliseconds: number, calls = 1) => {
      const results = Promise.all(Array.from({ length: calls }, call));
      await vi.advanceTimersByTimeAsync(milliseconds);
      return results;
    };
    return { inner, after };
  }

  it("spends one short probe on a cluster that hangs, and lets calls through once it answers", async () => {
    const { inner, after } = guarded(hang);
    const refusal = "Error: cannot reach cluster prod: it has stopped answering";
    expect(await after(10_000)).toEqual(["Error: cannot reach cluster prod: timed out"]);
    expect(await after(2000, 3)).toEqual([refusal, refusal, refusal]);
    expect(await after(0)).toEqual([refusal]);
    expect(inner.mock.calls.map(([{ path }]) => path)).toEqual(["/api", "/version"]);

    inner.mockResolvedValue(OK);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(await after(0, 2)).toEqual([200, 200]);
  });

  it("stays closed after a quick failure", async () => {
    const { inner, after } = guarded(async () => OK);
    inner.mockRejectedValueOnce(new Error("refused"));
    expect(await after(0)).toEqual(["Error: cannot reach cluster prod: refused"]);
    expect(await after(0)).toEqual([200]);
    expect(inner).toHaveBeenCalledTimes(2);
  });
});
