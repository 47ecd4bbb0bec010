import * as z from "zod";
import { UNTYPED } from "../../shared/contract/analysis-template.ts";

export interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  items?: Schema;
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  [keyword: string]: unknown;
}

const PRESERVE = { "x-kubernetes-preserve-unknown-fields": true };
const KEPT = [
  "type",
  "description",
  "enum",
  "required",
  "pattern",
  "format",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
];

/**
 * A zod schema in the subset of OpenAPI that a CRD may use. A `lenient` one takes fields and values that it does not
 * know, and requires none, so that an older CRD neither drops nor refuses a newer engine's state.
 */
export function structural(schema: z.ZodType, lenient = false): Schema {
  return convert(z.toJSONSchema(schema, { unrepresentable: "any" }) as Schema, lenient);
}

function convert(schema: Schema, lenient: boolean): Schema {
  const { description, pattern, properties, items, additionalProperties: values } = schema;
  if (schema[UNTYPED]) return { description, ...PRESERVE };
  // The only other union of scalars is a duration, and the only union of objects is written by Baton alone.
  if (schema.anyOf || Array.isArray(schema.type)) return { description, pattern, "x-kubernetes-int-or-string": true };
  if (schema.oneOf) return { description, type: "object", ...PRESERVE };
  const result: Schema = Object.fromEntries(Object.entries(schema).filter(([keyword]) => KEPT.includes(keyword)));
  for (const bound of ["minimum", "maximum"]) {
    if (Math.abs(Number(schema[bound])) < Number.MAX_SAFE_INTEGER) result[bound] = schema[bound];
  }
  if ("const" in schema) result.enum = [schema.const];
  if (lenient) Object.assign(result, { enum: undefined, required: undefined });
  if (items) result.items = convert(items, lenient);
  if (properties) {
    const converted = Object.entries(properties).map(([name, each]) => [name, convert(each, lenient)]);
    return { ...result, properties: Object.fromEntries(converted), ...(lenient && PRESERVE) };
  }
  if (typeof values !== "object") return result;
  return values.type ? { ...result, additionalProperties: convert(values, lenient) } : { ...result, ...PRESERVE };
}

/** Refuses every change to a Release's or Campaign's spec but to `paused`. */
export function immutable(schema: Schema, kind: string): Schema {
  const message = `a ${kind} cannot be changed but for spec.paused; start a new one`;
  const frozen = Object.keys(schema.properties ?? {}).filter((name) => name !== "paused");
  const properties = Object.entries(schema.properties ?? {}).map(([name, each]) => [
    name,
    frozen.includes(name) ? { ...each, "x-kubernetes-validations": [{ rule: "self == oldSelf", message }] } : each,
  ]);
  // A field's own rule is not run when the field is added or removed.
  const rule = frozen.map((name) => `has(self.${name}) == has(oldSelf.${name})`).join(" && ");
  return { ...schema, properties: Object.fromEntries(properties), "x-kubernetes-validations": [{ rule, message }] };
}
