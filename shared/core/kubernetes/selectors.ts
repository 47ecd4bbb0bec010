import { CONTROLLER_HASH_LABEL, HASH_LABEL, type LabelSelector, type Labels, type Service } from "./objects.ts";
import { pick } from "./values.ts";

/** A selector in the syntax of a list request. */
export function selectorQuery({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const labels = Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`);
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === "Exists") return key;
    if (operator === "DoesNotExist") return `!${key}`;
    return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
  });
  return [...labels, ...expressions].join(",");
}

export function matchesSelector(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Labels = {},
): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const found = Object.hasOwn(labels, key) && (values?.length ? values.includes(labels[key] as string) : true);
      return found === (operator === "In" || operator === "Exists");
    })
  );
}

export function selectorKeys({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[] {
  return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)];
}

/** The labels by which a Service may be pinned to one revision. */
export const PIN_LABELS = [HASH_LABEL, CONTROLLER_HASH_LABEL];

/** The revision that the Service is pinned to. */
export function pinOf(service: Service | undefined): string | undefined {
  return PIN_LABELS.map((label) => service?.spec.selector?.[label]).find(Boolean);
}

/** The Service's selector as its owner wrote it. */
export function unpinnedSelector(service: Service): Labels | undefined {
  return pick(service.spec.selector, (key) => !PIN_LABELS.includes(key));
}

export function selects(service: Service, labels: Labels | undefined): boolean {
  const selector = unpinnedSelector(service);
  return selector !== undefined && Object.entries(selector).every(([key, value]) => labels?.[key] === value);
}

/** The Service narrowed to one revision's pods, or to all of its pods again without a hash. */
export function pinned(service: Service, hash: string | undefined, label = HASH_LABEL): Service {
  const own = unpinnedSelector(service);
  if (!own || pinOf(service) === hash) return service;
  return { ...service, spec: { ...service.spec, selector: hash ? { ...own, [label]: hash } : own } };
}
