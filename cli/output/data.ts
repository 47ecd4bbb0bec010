import { dump } from "js-yaml";
import { OUTPUT_SCHEMA } from "../input/yaml-schemas.ts";
import { type Paint, painter, type Stream, show, type Terminal } from "./terminal.ts";

export type Format = "json" | "yaml";

/** Prints `value` as data if `-o` asks for that, and otherwise its view for people. */
export function printResult(
  { stdout, env }: Terminal,
  value: unknown,
  view: (paint: Paint) => string[],
  format?: Format,
): void {
  if (format) printData(stdout, format, value);
  else show(stdout, view(painter(stdout, env)));
}

export function printData(stream: Stream, format: Format, value: unknown): void {
  // JSON leaves the C1 controls as they are, and a terminal may act on them.
  const json = JSON.stringify(value, null, 2).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
  stream.write(format === "json" ? `${json}\n` : toYaml(JSON.parse(json)));
}

/** kubectl and Baton both read the result back as `value`. */
export function toYaml(value: unknown): string {
  return dump(value, { schema: OUTPUT_SCHEMA, noRefs: true, lineWidth: -1, quotingType: '"' });
}
