import { stripVTControlCharacters } from "node:util";

/** Columns as kubectl sets them. The cells may be painted. */
export function table(rows: readonly (readonly string[])[], gap = 3): string[] {
  const width = (cell: string): number => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width(cell));
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - width(cell) + gap))
      .join("")
      .trimEnd(),
  );
}
