import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { BadInput } from "../../shared/contract/problems.ts";

export interface FileOptions {
  readonly filename?: readonly string[];
  readonly recursive?: boolean;
}

/** The files that the `-f` flags stand for, in kubectl's order. */
export function filesOf({ filename = [], recursive = false }: FileOptions): string[] {
  const paths = filename.flatMap((text) => (existsSync(text) ? [text] : text.split(",")));
  if (paths.includes("")) throw new BadInput("-f has an empty name; give a file, a folder, or - for standard input");
  if (paths.indexOf("-") !== paths.lastIndexOf("-")) throw new BadInput("-f - is given twice; give it once");
  return paths.flatMap((path) => {
    if (path === "-" || !existsSync(path) || !statSync(path).isDirectory()) return [path];
    const files = manifestsIn(path, recursive);
    if (files.length > 0) return files;
    const fix = recursive ? "name a file" : "name a file, or add -R to read the folders in it";
    throw new BadInput(`${path}: the folder has no .yaml, .yml or .json file; ${fix}`);
  });
}

/** A link to a folder is not followed, so the walk cannot loop. */
function manifestsIn(folder: string, recursive: boolean): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return recursive ? manifestsIn(path, recursive) : [];
      return /\.(ya?ml|json)$/.test(entry.name) ? [path] : [];
    });
}
