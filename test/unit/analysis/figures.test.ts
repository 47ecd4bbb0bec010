import fc from "fast-check";
import { expect, test } from "vitest";
import { figure, figurePair, rangeOf } from "../../../shared/contract/figures.ts";

test.for([
  [0.99989, 0.9999, "0.99989"],
  [0.99991234, 0.9999, "0.99991"],
  [0.9999, 0.9999, "0.9999"],
  [400.00001, 400, "400.00001"],
  [1.23456, 7, "1.235"],
] as const)("%d beside the limit %d reads %s", ([value, limit, text]) => {
  expect(figure(value, undefined, limit)).toBe(text);
});

test("a figure is always on the same side of its limit as its value", () => {
  const near = fc.double({ min: -1e-3, max: 1e-3, noNaN: true });
  fc.assert(
    fc.property(fc.double({ min: -1e9, max: 1e9, noNaN: true }), near, (limit, offset) => {
      const value = limit * (1 + offset);
      const read = Number(figure(value, limit));
      expect([read < limit, read > limit]).toEqual([value < limit, value > limit]);
    }),
  );
});

test("two values that differ never read the same", () => {
  expect(figurePair(0.999912, 0.999934)).toEqual(["0.99991", "0.99993"]);
  expect(figurePair(1 / 3, 1 / 3)).toEqual(["0.3333", "0.3333"]);
});

test("a range leaves zero out only where it would hide the differences", () => {
  expect(rangeOf([2, 8, undefined])).toEqual({ low: 0, span: 8 });
  expect(rangeOf([99, 100])).toEqual({ low: 99, span: 1 });
  expect(rangeOf([-100, -99])).toEqual({ low: -100, span: 1 });
  expect(rangeOf([0, 0])).toEqual({ low: 0, span: 1 });
});
