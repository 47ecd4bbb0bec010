// What unquoted text means. Text that no type here reads, such as a date or 1:30, is a string.
import { CORE_SCHEMA, DEFAULT_SCHEMA, FAILSAFE_SCHEMA, Type, type TypeConstructorOptions } from "js-yaml";

/** `read` gives undefined for text of another type. */
function scalar(name: string, read: (text: string) => unknown, more?: TypeConstructorOptions): Type {
  const construct = (text: string | null): unknown => read(text ?? "");
  const resolve = (text: string | null): boolean => construct(text) !== undefined;
  return new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve, construct, ...more });
}

const BOOLEAN = /^([yY](es)?|YES|[oO]n|ON|[tT]rue|TRUE|[nN]o?|NO|[oO]ff|OFF|[fF]alse|FALSE)$/;
const MERGE = scalar("merge", (text) => (text === "<<" ? text : undefined));

const ungrouped = (text: string): string => text.replace(/^[-+\d]/.test(text) ? /_/g : /(?<=\d)_(?=\d)/g, "");

/** A bigint where a number would lose digits that kubectl keeps, which it does up to 64 bits. */
function readInteger(text: string): number | bigint | undefined {
  const [, sign, digits] = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i.exec(ungrouped(text)) ?? [];
  const literal = digits?.replace(/^0(?=\d)/, "0o");
  if (!literal || Number(literal) > 2 ** (sign ? 63 : 64)) return undefined;
  const exact = sign === "-" ? -BigInt(literal) : BigInt(literal);
  return exact === BigInt.asIntN(64, exact) && `${Number(exact)}` !== `${exact}` ? exact : Number(exact);
}

function readFloat(text: string): number | undefined {
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(text)) return Number.NaN;
  const value = Number(/^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.exec(ungrouped(text))?.[0]);
  return Number.isFinite(value) ? value : undefined;
}

/** kubectl reads most of YAML 1.1, with numbers as Go writes them. */
export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar("null", (text) => (/^(~|[nN]ull|NULL|)$/.test(text) ? null : undefined)),
    scalar("bool", (text) => (BOOLEAN.test(text) ? /^([yt]|on)/i.test(text) : undefined)),
    scalar("int", readInteger),
    scalar("float", readFloat),
    MERGE,
  ],
  explicit: [scalar("binary", (text) => Buffer.from(text, "base64").toString())],
});

/** YAML 1.2, with merge keys. The library's own integers include forms that 1.2 reads as text, such as 0b1. */
export const CONFIG_SCHEMA = CORE_SCHEMA.extend({
  implicit: [scalar("int", (text) => (/^([-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/.test(text) ? +text : undefined)), MERGE],
});

/** Quotes whatever kubectl or another YAML reader would not take for text. */
export const OUTPUT_SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [
    scalar("number", (text) => readInteger(text) ?? readFloat(text), {
      predicate: (value) => typeof value === "bigint",
      represent: String,
    }),
  ],
});
