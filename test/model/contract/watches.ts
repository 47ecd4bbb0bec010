import { expect } from "vitest";
import { KubeClient, type WatchQuery } from "../../../shared/adapters/kube/client.ts";
import type { Scenario, TestNamespace } from "./scenario.ts";

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps" };
const labelled = (app: string) => ({ metadata: { labels: { app } } });

/** All that a watch tells in a second. */
async function watched(ns: TestNamespace, query: Omit<WatchQuery, "seconds">): Promise<string[]> {
  const events: string[] = [];
  const watch = new KubeClient(ns.send).watch(CONFIG_MAP, { namespace: ns.name, seconds: 1, ...query });
  for await (const { type, object } of watch) events.push(`${type} ${object.metadata.name}`);
  return events;
}

export function declareWatches(scenario: Scenario): void {
  scenario("a watch from a list's version tells what enters, changes in and leaves the selection", async (ns) => {
    await ns.create("ConfigMap", "old", labelled("web"));
    const query = { namespace: ns.name, labels: "app=web" };
    const { version = "" } = await new KubeClient(ns.send).listing(CONFIG_MAP, query);
    await ns.create("ConfigMap", "other", labelled("cart"));
    await ns.create("ConfigMap", "new", labelled("web"));
    await ns.change("ConfigMap", "new", { data: { a: "1" } });
    await ns.change("ConfigMap", "new", labelled("cart"));
    await ns.delete("ConfigMap", "old");
    expect(await watched(ns, { ...query, after: version })).toEqual([
      "ADDED new",
      "MODIFIED new",
      "DELETED new",
      "DELETED old",
    ]);
  });

  scenario("a watch from an object's own version tells only its later changes", async (ns) => {
    const { resourceVersion: after } = (await ns.create("ConfigMap", "a")).metadata;
    await ns.create("ConfigMap", "b");
    await ns.change("ConfigMap", "a", { data: { a: "1" } });
    expect(await watched(ns, { fields: "metadata.name=a", after })).toEqual(["MODIFIED a"]);
  });
}
