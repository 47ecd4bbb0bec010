// In Flagger the target Deployment is the canary; in Baton it is stable. A query that kept the target's name would
// judge the old version, and pass.
import { replaceVariables, variablesIn } from "../../../shared/core/analysis/variables.ts";
import { escapeRegex } from "../../../shared/core/kubernetes/values.ts";
import type { Field } from "../field.ts";

export interface Names {
  readonly canary: string;
  readonly target: string;
  readonly service: string;
  readonly isService: boolean;
  readonly isDaemonSet: boolean;
  /** Whether Baton will have a Service for the canary alone. */
  readonly hasCanaryService: boolean;
}

/** Flagger's variables that hold the name of an object. Those of the user may hold a pattern. */
const NAMES = ["name", "target", "service"];
const POD_SUFFIX = /-\[0-9a-zA-Z\]\+\(-\[0-9a-zA-Z\]\+\)/.source;
const DAEMON_POD_SUFFIX = /-\[0-9a-zA-Z\]\+/.source;

export function queryOf(field: Field, names: Names, own: ReadonlyMap<string, string>): string | undefined {
  const { canary, target, service } = names;
  const values = new Map([
    ...own,
    ["name", canary],
    ["target", target],
    ["service", service],
    ["namespace", "{{namespace}}"],
  ]);
  const written = field.text().trim();
  const unknown = variablesIn(written).find((name) => !values.has(name));
  if (unknown !== undefined) return field.refuse(`{{ ${unknown} }} has no value that can be written into a policy`);
  const plain = replaceVariables(written, (name, inRegex) => {
    const value = values.get(name) ?? "";
    return inRegex && NAMES.includes(name) ? value.replaceAll(".", String.raw`\\.`) : value;
  });
  const query = retargetToCanary(plain, names);
  if (reachesStable(query, names)) {
    return field.refuse(
      "names the workload in a way that would measure stable; rewrite it with {{canary.hash}} in the policy",
    );
  }
  field.note(
    query === plain ? "does not tell the canary from stable" : "now selects Baton's canary in place of the target",
  );
  return query;
}

/** Finds a name in a query, where its dots may be escaped. */
function namePattern(name: string): string {
  return name.split(".").map(escapeRegex).join(String.raw`(?:\\*\.|\[\.\])`);
}

function reachesStable(query: string, { target, service }: Names): boolean {
  const marked = replaceVariables(query, (name) => (name.startsWith("canary.") ? "<canary>" : ""));
  const name = `(?<![a-z0-9_])(${namePattern(target)}|${namePattern(service)})(?![a-z0-9_])`;
  const asWorkload = new RegExp(`${name}-primary|(workload|deployment|pod|pod_name)\\s*(:|[=!][=~]?\\s*["'])${name}`);
  // Beside a label that picks the canary, the name can only narrow the selection further.
  const isBroad = (selector: string): boolean => new RegExp(name).test(selector) && !selector.includes("<canary>");
  return asWorkload.test(marked) || (marked.match(/\{[^{}]*\}/g) ?? []).some(isBroad);
}

function retargetToCanary(query: string, { target, service, isService, isDaemonSet, hasCanaryService }: Names): string {
  const canaryService = new RegExp(`(?<![a-z0-9])${namePattern(service)}-canary(?![a-z0-9])`, "g");
  const routed = hasCanaryService ? query.replace(canaryService, "{{canary.service}}") : query;
  if (isService) return routed;
  // Both versions of a DaemonSet are one workload, and the name of its pod has one part less.
  if (isDaemonSet)
    return routed.replace(
      new RegExp(`"${namePattern(target)}(${POD_SUFFIX}|${DAEMON_POD_SUFFIX})"`, "g"),
      '"{{canary.pods}}"',
    );
  return routed
    .replace(new RegExp(`"${namePattern(target)}${POD_SUFFIX}"`, "g"), '"{{canary.pods}}"')
    .replace(new RegExp(`(workload|deployment)\\s*=~?\\s*"${namePattern(target)}"`, "g"), '$1="{{canary.workload}}"');
}

/** Flagger's two built-in metrics on the pods' own series: the percentage of replies that are not 5xx, and the 99th percentile in milliseconds. */
export function builtInQuery(name: string, window: string): string {
  const pods = 'kubernetes_namespace="{{namespace}}",kubernetes_pod_name=~"{{canary.pods}}"';
  const rate = (series: string, more = ""): string =>
    `rate(http_request_duration_seconds_${series}{${pods}${more}}[${window}])`;
  if (name === "request-duration") return `1000 * histogram_quantile(0.99, sum by (le) (${rate("bucket")}))`;
  // With nothing but errors there is no series of successes, which must read as 0 and not as no data.
  return `100 * (sum(${rate("count", ',status!~"5.."')}) or vector(0)) / sum(${rate("count")})`;
}
