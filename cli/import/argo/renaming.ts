// A query or a Job that kept Argo's names for the canary would measure nothing, or stable.

import { unquotedVariablesIn } from "../../../shared/core/analysis/variables.ts";
import { escapeRegex } from "../../../shared/core/kubernetes/values.ts";
import type { Connections } from "../connections.ts";
import type { Field } from "../field.ts";
import type { RouterEntry } from "../values.ts";
import { type Arguments, filled, withValues } from "./arguments.ts";

/** What a query may call the canary by in Argo. */
export interface Names {
  readonly rollout: string;
  /** Argo's canary Service, unless Baton's has the same name. */
  readonly lostService?: string;
  readonly routers: readonly RouterEntry[];
}

export interface Scope {
  readonly args: Arguments;
  readonly names: Names;
  readonly connections: Connections;
}

/** The arguments that mean the same to Baton, which escapes them, as to Argo, which does not. */
export function portableArguments({ args, names }: Scope): Map<string, string> {
  const entries = [...args].flatMap(([name, value]): [string, string][] => {
    const renamed = typeof value === "string" && withBatonsNames(value, names);
    return renamed && /^([\w.-]+|\{\{[\w.]+\}\})$/.test(renamed) ? [[name, renamed]] : [];
  });
  return new Map(entries);
}

/** The field's text in Baton's names. An argument stays one, unless the text would then come out differently. */
export function portableText(field: Field, scope: Scope, place: "query" | "job"): string | undefined {
  const { args, names } = scope;
  const written = filled(field, args);
  if (written === undefined) return undefined;
  const wanted = withBatonsNames(written, names);
  if (wanted.includes(`${names.rollout}-{{canary.hash}}`))
    return field.refuse("Baton names its canary differently; select it by the pod-template-hash label");
  // A Release with a Job has a canary Service in any case.
  if (place === "query" && names.routers.length === 0 && wanted.includes("{{canary.service}}"))
    return field.refuse("names the canary Service, which Baton has only with a router");
  if (wanted !== written)
    field.note(
      "now uses Baton's names for the canary's hash label, pods or Service; check that your metrics have them",
    );
  const bare = place === "query" ? unquotedVariablesIn(field.text()) : [];
  const kept = new Map(
    [...portableArguments(scope)].filter(([name, value]) => !(bare.includes(`args.${name}`) && value.includes("-"))),
  );
  const open = withBatonsNames(withValues(field.text(), new Map([...args].filter(([name]) => !kept.has(name)))), names);
  return withValues(open, kept) === wanted ? open : wanted;
}

function withBatonsNames(text: string, { rollout, lostService }: Names): string {
  const pods = new RegExp(String.raw`(?<![\w.-])${escapeRegex(rollout)}-\{\{canary\.hash\}\}-?\.[*+]`, "g");
  const renamed = text.replace(/rollouts[-_](pod[-_]template[-_]hash)/g, "$1").replace(pods, "{{canary.pods}}");
  return lostService ? withCanaryService(renamed, lostService) : renamed;
}

/** Leaves a quoted name that only contains the Service's, unless it ends in a port, as a proxy's name for a backend does. */
function withCanaryService(text: string, service: string): string {
  const otherName = String.raw`(["'])(?!${service}\1)[a-z0-9-]+(?<!-\d+)\1`;
  const names = new RegExp(String.raw`${otherName}|\{\{[^{}]*\}\}|(?<![\w{])${service}(?!\w)`, "g");
  return text.replace(names, (found) => (found === service ? "{{canary.service}}" : found));
}
