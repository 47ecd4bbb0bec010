import { expect, test } from "vitest";
import { metricLine, outputLines, sparkline } from "../../../cli/output/metrics.ts";
import { printable } from "../../../cli/output/terminal.ts";

const plain = (text: string): string => text;

function metric(values: readonly (number | string)[], more: object = {}) {
  const measurements = values.map((value) =>
    typeof value === "number" ? { result: "pass", value } : { result: value },
  );
  return { name: "errors", verdict: "running", limit: "max 7", measurements, ...more } as never;
}

test.each<[string, (number | string)[], object]>([
  ["▁▂▃▄▅▆▇█│█", [0, 1, 2, 3, 4, 5, 6, 7], { max: 7 }],
  ["▂█│▃", [1, 7], { max: 2 }],
  ["█▂│▇", [7, 1], { min: 6 }],
  ["▁▁│▁", [0, 0], { max: 0 }],
  ["▁█│█", [-7, 0], { max: 0 }],
  ["▂·!│█", [1, "noData", "error"], { max: 7 }],
  ["│█", [], { max: 7 }],
  ["·", ["noData"], {}],
])("draws %s", (drawn, values, limits) => {
  expect(sparkline(metric(values, limits), plain)).toBe(drawn);
});

test("a line gives the last value that there was, the limit and the verdict", () => {
  expect(metricLine(metric([1.23456, "error"], { max: 7, dryRun: true }), plain)).toBe(
    "errors  ▂!│█  1.235, max 7  running (dry run)",
  );
});

test("a comparison is drawn against stable, and a failure in red", () => {
  const compared = metric([], {
    limit: "no worse",
    verdict: "failed",
    measurements: [{ result: "fail", value: 7, stable: 1 }],
  });
  const paint = (text: string, style?: string): string => (style === "red" ? `<${text}>` : text);
  expect(metricLine(compared, paint)).toBe("errors  <█>│▂  7 against 1, no worse  <failed>");
});

test("a value that only just fails looks and reads unlike its limit", () => {
  const close = metric([0.99995, 0.99989], { min: 0.9999, limit: "min 0.9999", verdict: "failed" });
  expect(metricLine(close, plain)).toBe("errors  █▁│▂  0.99989, min 0.9999  failed");
});

test("a Job is drawn by its results, and its output line by line as text", () => {
  const measurements = [{ result: "pass" }, { result: "fail", output: "GET /\n\u001b[2J404\n" }];
  const job = metric([], { measurements });
  expect(sparkline(job, plain)).toBe("✔✖");
  expect(outputLines(job, printable)).toEqual(["  │ GET /", "  │ \ufffd[2J404"]);
});
