import type { Metric } from "../../../shared/contract/analysis.ts";
import type { Field } from "../field.ts";
import { secretAt } from "./arguments.ts";
import { portableText, type Scope } from "./renaming.ts";

/** Argo leaves it to Kubernetes, and Baton would make it 0. */
const KUBERNETES_BACKOFF_LIMIT = 6;

export function jobOf(settings: Field, scope: Scope): Pick<Metric, "job"> | undefined {
  const { gaps } = settings.findings;
  const refused = gaps.size;
  const spec = settings.at("spec");
  settings.at("metadata").waive("Baton names and labels a Job itself; its pods keep their own labels");
  spec
    .at("ttlSecondsAfterFinished")
    .waive("Baton deletes a Job once it has ended, and keeps a failed one's last lines");
  if (!spec.at("activeDeadlineSeconds").present)
    spec.note("a Job that runs past the progress deadline fails; set activeDeadlineSeconds for a longer one");
  const { ttlSecondsAfterFinished: _, ...copied } = Object(copy(spec, scope));
  return gaps.size > refused ? undefined : { job: { spec: { backoffLimit: KUBERNETES_BACKOFF_LIMIT, ...copied } } };
}

function copy(field: Field, scope: Scope): unknown {
  const { value } = field;
  if (typeof value === "string") return portableText(field, scope, "job");
  if (!(value instanceof Object)) return field.take();
  if (Array.isArray(value))
    return field.items().map((item) => (field.key === "env" ? variable(item, scope) : copy(item, scope)));
  return Object.fromEntries(field.entries().map((entry) => [entry.key, copy(entry, scope)]));
}

/** The pod reads an argument that is in a Secret by itself. */
function variable(entry: Field, scope: Scope): unknown {
  const secretKeyRef = secretAt(entry.at("value"), scope.args);
  if (!secretKeyRef) return copy(entry, scope);
  entry.take();
  return { name: entry.at("name").text(), valueFrom: { secretKeyRef } };
}
