import { toYaml } from "../output/data.ts";
import { printable } from "../output/terminal.ts";
import type { Converted, Imported } from "./convert.ts";

const indented = (line: string): string => `  ${line}`;

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [heading, ...lines.map(indented), ""] : [];
}

/** What was left out is written into the output too, where a reviewer of the commit will see it. */
export function manifestText({ converted }: Imported): string {
  const documents = new Map<object, string>();
  for (const { objects, gaps } of converted) {
    const comments = gaps.map((gap) => `# Not imported: ${oneLine(gap)}\n`).join("");
    // A template that several policies name is printed once.
    for (const object of objects) documents.set(object, (object === objects.at(-1) ? comments : "") + toYaml(object));
  }
  return [...documents.values()].join("---\n");
}

/** YAML 1.1 also ends a comment at Unicode's line and paragraph separators. */
function oneLine(text: string): string {
  return printable(text.replace(/[\u2028\u2029]/g, " "));
}

export function gapLines({ converted }: Imported): string[] {
  return converted.flatMap(({ title, gaps }) => section(`Not imported from ${title}:`, gaps));
}

export function guideLines({ converted, config, unused }: Imported): string[] {
  const configLines = Object.keys(config).length > 0 ? toYaml(config).trimEnd().split("\n") : [];
  return [
    ...section("Add to baton.config.yaml:", configLines),
    ...section("Unused:", unused),
    ...converted
      .filter(({ objects }) => objects.length > 0)
      .flatMap((each) => [
        ...section(`Differences from ${each.title}:`, each.notes),
        ...section(`Cut-over from ${each.title}, once Baton is installed:`, cutOverLines(each)),
      ]),
  ];
}

function cutOverLines({ cutOver }: Converted): string[] {
  return cutOver.flatMap(({ action, undo }, index) => [
    `${index + 1}. ${action}`,
    ...(undo ? [`   Undo: ${undo}`] : []),
  ]);
}
