import { choice } from "../../../shared/contract/fields.ts";
import { mayHoldCredential, type SecretKey } from "../connections.ts";
import type { Conversion } from "../conversion.ts";
import type { Field } from "../field.ts";
import { childOf } from "../manifests.ts";

/** By name. One that looks like a credential, or that Baton cannot know, has no value. */
export type Arguments = ReadonlyMap<string, string | SecretKey | undefined>;

const REFERENCE = /\{\{\s*([^{}]*?)\s*\}\}/g;

export function argumentsOf(list: Field, conversion: Conversion): Arguments {
  const given = list.items().flatMap((argument): [string, string | SecretKey | undefined][] => {
    const name = argument.at("name").text();
    if (!argument.at("value").present && !argument.at("valueFrom").present) return [];
    const value = givenValue(argument, conversion);
    return [[name, typeof value === "string" && mayHoldCredential(name) ? undefined : value]];
  });
  return new Map(given);
}

function givenValue(argument: Field, { manifest, namespace }: Conversion): string | SecretKey | undefined {
  if (argument.at("value").present) return argument.at("value").text();
  const from = argument.at("valueFrom");
  const hash = from.at("podTemplateHashValue").read(choice(["Latest", "Stable"]));
  if (hash) return hash === "Latest" ? "{{canary.hash}}" : "{{stable.hash}}";
  const secret = from.at("secretKeyRef");
  if (secret.present) return { name: secret.at("name").text(), key: secret.at("key").text() };
  const fieldPath = from.at("fieldRef", "fieldPath");
  const path = fieldPath.text("");
  if (path === "metadata.namespace") return namespace ?? "{{namespace}}";
  if (path === "metadata.name") return manifest.name;
  const [, map = "", key = ""] = /^metadata\.(labels|annotations)\[['"](.+)['"]\]$/.exec(path) ?? [];
  const value = childOf(manifest.value, "metadata", map, key);
  if (value === undefined) return undefined;
  fieldPath.note("the label's or annotation's present value is written into the output, and does not follow it");
  return String(value);
}

function argumentNamed(args: Arguments, reference: string): string | SecretKey | undefined {
  return reference.startsWith("args.") ? args.get(reference.slice("args.".length)) : undefined;
}

/** The text with each argument that has a value put in. */
export function withValues(text: string, args: Arguments): string {
  return text.replace(REFERENCE, (whole, name: string) => {
    const value = argumentNamed(args, name);
    return typeof value === "string" ? value : whole;
  });
}

/** The field's text with its arguments put in, or nothing if the field had to be refused. */
export function filled(field: Field, args: Arguments, fallback?: string): string | undefined {
  const text = field.text(fallback);
  const missing = referencesIn(text).find((name) => typeof argumentNamed(args, name) !== "string");
  if (missing === undefined) return withValues(text, args);
  return field.refuse(`{{${missing}}} is a secret, has no value, or comes from a field that Baton cannot follow`);
}

export function referencesIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].map(([, name = ""]) => name);
}

/** The Secrets' keys that the text is made of. */
export function secretsIn(text: unknown, args: Arguments): SecretKey[] {
  return referencesIn(String(text))
    .map((name) => argumentNamed(args, name))
    .filter((value) => typeof value === "object");
}

/** The Secret's key that is all of the text. */
export function secretAt({ value }: Field, args: Arguments): SecretKey | undefined {
  return /^\{\{[^{}]*\}\}$/.test(String(value)) ? secretsIn(value, args)[0] : undefined;
}
