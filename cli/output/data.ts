import { dump } from "js-yaml";
import { OUTPUT_SCHEMA } from "../input/yaml-schemas.ts";
import type { Stream } from "./terminal.ts";

export type Format = "json" | "yaml";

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
