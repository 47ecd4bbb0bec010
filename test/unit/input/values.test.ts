import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DAY, formatDuration, millis, SECOND } from "../../../shared/contract/duration.ts";
import { dnsLabel, duration, objectName, percent } from "../../../shared/contract/fields.ts";
import { parse } from "../../../shared/contract/parse.ts";
import { canaryName, derivedReleaseName, serviceCopyName } from "../../../shared/core/kubernetes/names.ts";
import { podsForWeight } from "../../../shared/core/model/sizing.ts";
import { refusal } from "./outcome.ts";

fc.configureGlobal({ seed: 1, numRuns: 500 });

describe("weights", () => {
  /** Tries every count, in whole numbers so that a tie is exact. */
  function nearest(stable: number, weight: number): number {
    const miss = (pods: number): number => Math.abs(100 * pods - weight * (stable + pods));
    let best = 1;
    for (let pods = 2; pods <= stable; pods++) {
      if (miss(pods) * (stable + best) < miss(best) * (stable + pods)) best = pods;
    }
    return best;
  }

  test("the pod count is the nearest of all, and the smaller in a tie", () => {
    const stable = fc.oneof(fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 5000 }));
    fc.assert(
      fc.property(stable, fc.integer({ min: 1, max: 100 }), (pods, weight) => {
        expect(podsForWeight(pods, weight)).toBe(nearest(pods, weight));
      }),
    );
  });

  test("no weight, or no stable pod, takes no canary pod", () => {
    expect([podsForWeight(10, 0), podsForWeight(0, 50)]).toEqual([0, 0]);
  });

  test("every spelling of a percentage is that percentage", () => {
    for (let weight = 0; weight <= 100; weight++) {
      for (const written of [weight, `${weight}`, `${weight}%`, ` ${weight} % `, `${weight}.0`])
        expect(parse(percent, written)).toBe(weight);
    }
  });

  test.each([0.2, "0.5%", 101, -1, "", "%", "2 0", "20,5", true, Number.NaN])("%o is refused", async (written) => {
    expect(await refusal(() => parse(percent, written))).toMatch(/is not a whole number from 0 to 100/);
  });
});

describe("durations", () => {
  test("what is printed reads back the same", () => {
    fc.assert(
      fc.property(fc.nat((366 * DAY) / SECOND), (seconds) => {
        for (const written of [seconds, `${seconds}`, `${seconds}s`, formatDuration(seconds * SECOND)])
          expect(millis(parse(duration(), written))).toBe(seconds * SECOND);
      }),
    );
  });

  test("units add up", () => {
    fc.assert(
      fc.property(fc.nat(99), fc.nat(99), fc.nat(99), fc.nat(99), (d, h, m, s) => {
        expect(millis(`${d}d${h}h${m}m${s}s`)).toBe((((d * 24 + h) * 60 + m) * 60 + s) * 1000);
      }),
    );
  });

  test.each(["", "10M", "1.5h", 1.5, -1, "500ms", "30m1h", "10 minutes", "PT10M", "1:30", { toString: 1 }, ["5m"]])(
    "%j is refused with an example",
    async (written) => {
      expect(await refusal(() => parse(duration(), written))).toMatch(/is not a duration; .*1h30m/);
    },
  );

  test.each(["367d", 0, `${"9".repeat(400)}d`])("one out of range is refused with the range", async (written) => {
    expect(await refusal(() => parse(duration(SECOND), written))).toMatch(/is not from 1s to 366d/);
  });
});

describe("derived names", () => {
  const named = (schema: typeof dnsLabel, characters: string, maxLength: number) =>
    fc
      .string({ unit: fc.constantFrom(...characters), maxLength: maxLength - 2, size: "max" })
      .map((middle) => `a${middle.replace(/[-.]*\.[-.]*/g, ".")}z`)
      .filter((name) => schema.safeParse(name).success);
  const targets = named(objectName, "ab1-.", 253);

  test("a canary's is valid, and unique to the Release and the attempt", () => {
    fc.assert(
      fc.property(targets, fc.uuid(), (target, uid) => {
        const names = [canaryName(target, uid, 1), canaryName(target, uid, 2), canaryName(target, `${uid}0`, 1)];
        for (const name of names) expect(parse(objectName, name).length).toBeLessThanOrEqual(47);
        expect(new Set([target, ...names]).size).toBe(4);
      }),
    );
  });

  test("a Service copy's is valid, and differs for Services that differ only at the end", () => {
    fc.assert(
      fc.property(named(dnsLabel, "ab1-", 62), (stem) => {
        const services = [`${stem}1`, `${stem}2`];
        const copies = services.flatMap((name) => [serviceCopyName(name, "canary"), serviceCopyName(name, "primary")]);
        expect(new Set([...services, ...copies.map((name) => parse(dnsLabel, name))]).size).toBe(6);
      }),
    );
  });

  test("a Release's is valid, and differs by its cause", () => {
    fc.assert(
      fc.property(targets, fc.uuid(), (target, cause) => {
        const name = derivedReleaseName(target, "rollback", cause);
        expect(parse(objectName, name).length).toBeLessThanOrEqual(63);
        expect(derivedReleaseName(target, "rollback", `${cause}0`)).not.toBe(name);
      }),
    );
  });
});
