import { HASH_LABEL, type LabelSelector, type Labels, type Service } from "./objects.ts";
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

/** The Service's selector as its owner wrote it. */
export function unpinnedSelector(service: Service): Labels | undefined {
  return pick(service.spec.selector, (key) => key !== HASH_LABEL);
}

export function selects(service: Service, labels: Labels | undefined): boolean {
  const selector = unpinnedSelector(service);
  return selector !== undefined && Object.entries(selector).every(([key, value]) => labels?.[key] === value);
}

/** The Service narrowed to one ReplicaSet's pods, or to all of its pods again without a hash. */
export function pinned(service: Service, hash: string | undefined): Service {
  const own = unpinnedSelector(service);
  if (!own || service.spec.selector?.[HASH_LABEL] === hash) return service;
  return { ...service, spec: { ...service.spec, selector: hash ? { ...own, [HASH_LABEL]: hash } : own } };
}
