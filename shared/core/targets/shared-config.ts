import type { Templates } from "../../contract/release-status.ts";

/** The fields of a pod spec that refer to a ConfigMap or a Secret, wherever they are nested. */
const REFERENCES: Readonly<Record<string, string>> = {
  configMap: "ConfigMap",
  configMapRef: "ConfigMap",
  configMapKeyRef: "ConfigMap",
  secret: "Secret",
  secretRef: "Secret",
  secretKeyRef: "Secret",
};

/** A name that ends in a digest, in Kustomize's alphabet or in hex, or in a version such as `-v12`. */
const VERSIONED = /[-.]([2456789bcdfghkmt]{10}|(?=[a-f]*\d)[0-9a-f]{7,}|v\d+)$/;

function referencesIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([field, child]) => {
    const name = Object.hasOwn(REFERENCES, field) && (child?.name ?? child?.secretName);
    return name ? [`${REFERENCES[field]} ${name}`] : referencesIn(child);
  });
}

/** Baton may read neither kind, so it judges by the name whether one is edited in place. */
export function sharedConfigWarnings({ stable, next }: Templates): string[] {
  const before = new Set(referencesIn(stable.spec));
  const shared = [...new Set(referencesIn(next.spec))].filter(
    (each) => before.has(each) && !VERSIONED.test(each) && each !== "ConfigMap kube-root-ca.crt",
  );
  if (shared.length === 0) return [];
  return [
    `Stable and the canary share ${shared.join(", ")}. An edit there reaches both, and no abort undoes it. To release one, put a hash of its content in its name.`,
  ];
}
