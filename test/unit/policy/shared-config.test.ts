import { expect, test } from "vitest";
import { sharedConfigWarnings } from "../../../shared/core/targets/shared-config.ts";

const template = (spec: object) => ({ spec: { containers: [], ...spec } });
const mounting = (name: string) => template({ volumes: [{ configMap: { name } }] });

test("every kind of reference is found, once", () => {
  const all = template({
    containers: [{ envFrom: [{ configMapRef: { name: "a" } }], env: [{ valueFrom: { secretKeyRef: { name: "b" } } }] }],
    initContainers: [{ envFrom: [{ configMapRef: { name: "a" } }, { secretRef: { name: "c" } }] }],
    volumes: [{ secret: { secretName: "d" } }, { projected: { sources: [{ configMap: { name: "e" } }] } }],
    imagePullSecrets: [{ name: "registry" }],
  });
  expect(sharedConfigWarnings({ stable: all, next: all })).toEqual([
    expect.stringContaining("share ConfigMap a, Secret b, Secret c, Secret d, ConfigMap e. "),
  ]);
});

test.for([
  ["settings", 1],
  ["web-production", 1],
  ["oauth2-k8s", 1],
  ["settings-7b9g2t5mkc", 0],
  ["settings-3fa94c01", 0],
  ["settings-v12", 0],
  ["kube-root-ca.crt", 0],
] as const)("sharing %s gives %i warnings", ([name, count]) => {
  expect(sharedConfigWarnings({ stable: mounting(name), next: mounting(name) })).toHaveLength(count);
});

test("what only one version uses is not shared", () => {
  expect(sharedConfigWarnings({ stable: mounting("old"), next: mounting("new") })).toEqual([]);
});
