import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";

export interface Options {
  readonly seed?: number;
  readonly seeds: number;
  readonly from: number;
  readonly workers: number;
  /** A pattern for the names of the mutants to try. */
  readonly only?: string;
  /** A file for a digest of each seed's transcript, to show that a change of the code changed no behaviour. */
  readonly digests?: string;
  /** Runs StatefulSets and DaemonSets, in place of Deployments and Services. */
  readonly inPlace?: boolean;
}

const USAGE =
  "options: [--in-place] --seeds N [--from K] [--workers W] [--only MUTANT] [--digests FILE], or --seed S to replay one";
const text = { type: "string" } as const;

export function readOptions(defaultSeeds: number): Options {
  try {
    const { values } = parseArgs({
      options: {
        seed: text,
        seeds: text,
        from: text,
        workers: text,
        only: text,
        digests: text,
        "in-place": { type: "boolean" },
      },
    });
    return {
      seed: whole("seed", values.seed, 0),
      seeds: whole("seeds", values.seeds, 1) ?? defaultSeeds,
      only: values.only,
      inPlace: values["in-place"],
      digests: values.digests,
      from: whole("from", values.from, 0) ?? 1,
      workers: whole("workers", values.workers, 1) ?? availableParallelism(),
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

function whole(name: string, value: string | undefined, least: number): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d{1,9}$/.test(value) && Number(value) >= least) return Number(value);
  throw new Error(`--${name} takes a whole number of ${least} or more, not "${value}"`);
}
