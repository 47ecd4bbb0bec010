import { expect, test } from "vitest";
import { serviceCutOff } from "../../../shared/core/kubernetes/reachability.ts";
import { conflictingField } from "../../../shared/core/release/change-conflicts.ts";

const template = (app: object = {}, labels: object = { app: "web" }, more: object = {}) => ({
  metadata: { labels },
  spec: { containers: [{ name: "app", image: "web:1", ...app }], ...more },
});
const patchOf = (app: object) => ({ patch: { spec: { containers: [{ name: "app", ...app }] } } });
const env = (values: object) => ({ env: Object.entries(values).map(([name, value]) => ({ name, value })) });
const IMAGE = { images: { app: "web:2" } };

test.each([
  ["another field", IMAGE, { image: "web:2" }, env({ A: "1" }), undefined],
  ["the same value", IMAGE, { image: "web:2" }, { image: "web:2" }, undefined],
  ["another image", IMAGE, { image: "web:2" }, { image: "web:3" }, "spec.containers[app].image"],
  ["the container's name", IMAGE, { image: "web:2" }, { name: "main" }, "spec.containers[app]"],
  ["another variable", patchOf(env({ A: "1" })), env({ A: "1" }), env({ B: "2" }), undefined],
  ["that variable", patchOf(env({ A: "1" })), env({ A: "1" }), env({ A: "2" }), "spec.containers[app].env[A].value"],
  [
    "a list that is replaced whole",
    patchOf({ args: ["a"] }),
    { args: ["a"] },
    { args: ["b"] },
    "spec.containers[app].args",
  ],
  [
    "what the change sets to its old value",
    patchOf({ image: "web:1" }),
    {},
    { image: "web:3" },
    "spec.containers[app].image",
  ],
  [
    "anything under a replacing patch",
    { patch: { $patch: "replace" } },
    { image: "web:2" },
    env({ A: "1" }),
    "the whole template",
  ],
])("an edit of %s", (_, change, next, edited, field) => {
  expect(conflictingField(change, { base: template(), next: template(next), edited: template(edited) })).toBe(field);
});

const HTTP = { name: "http", containerPort: 8080 };
const ports = (...all: object[]) => template({ ports: all });
const sidecar = (restartPolicy?: string) =>
  template({}, undefined, { initContainers: [{ name: "proxy", restartPolicy, ports: [HTTP] }] });

test.each([
  ["renames the port", "http", ports({ ...HTTP, name: "web" }), /targetPort http/],
  ["drops the named port", "http", template(), /targetPort http/],
  ["changes its protocol", "http", ports({ ...HTTP, protocol: "UDP" }), /targetPort http/],
  ["moves the named port", "http", ports({ ...HTTP, containerPort: 9090 }), undefined],
  ["moves it to a sidecar", "http", sidecar("Always"), undefined],
  ["moves it to an init container", "http", sidecar(), /targetPort http/],
  ["moves a numbered port", 8080, ports({ ...HTTP, containerPort: 9090 }), /targetPort 8080/],
  ["only stops declaring a numbered port", 8080, template(), undefined],
  ["lacks a port that stable lacks too", "admin", template(), undefined],
  ["drops a selected label", "http", template({ ports: [HTTP] }, { app: "shop" }), /would not select the new pods/],
])("a template that %s", (_, targetPort, next, cause) => {
  const spec = { selector: { app: "web" }, ports: [{ port: 80, targetPort }] };
  const service = { apiVersion: "v1", kind: "Service", metadata: { namespace: "shop", name: "web" }, spec };
  expect(serviceCutOff([service], ports(HTTP), next)).toEqual(cause && expect.stringMatching(cause));
});
