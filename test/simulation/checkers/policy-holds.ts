import type { PolicySpec } from "../../../shared/contract/policy.ts";
import { same } from "../../../shared/core/kubernetes/values.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import type { App } from "../scenarios/app.ts";
import type { Checker, Simulation } from "../simulation.ts";

interface Edition {
  /** Undefined while the target had no policy. */
  readonly spec?: PolicySpec;
  until: number;
}

/** The other checkers take a Release's settings from its status. This one holds them to the policy as it was written. */
export function policyHolds(sim: Simulation): Checker {
  const editions = new Map<App, Edition[]>();
  return {
    guarantee: "3 a policy holds",
    afterWrite({ app, object, before, after, by }) {
      const all = editions.get(app) ?? [{ until: Number.POSITIVE_INFINITY }];
      if (object.kind === "ReleasePolicy") {
        for (const edition of all) edition.until = Math.min(edition.until, sim.time.now);
        editions.set(app, [...all, { spec: after?.spec as PolicySpec, until: Number.POSITIVE_INFINITY }]);
      }
      const release = object as StoredRelease;
      if (object.kind !== "Release" || !by || !release.status?.claim) return undefined;
      const was = (before as StoredRelease | undefined)?.status;
      if (was?.claim)
        return same(was.resolution, release.status.resolution) ? undefined : "settings changed mid-flight";
      const followed = all.some(({ spec, until }) => until >= by.startedAt && follows(release, spec));
      return followed || isRollback(release) ? undefined : "a target was claimed with settings that its policy lacks";
    },
  };
}

function follows({ spec, status }: StoredRelease, policy: PolicySpec | undefined): boolean {
  const { settings, enforced = false } = status?.resolution ?? {};
  const actual = { ...spec, ...settings };
  const wanted = policy?.enforce ? policy : { ...policy, ...spec };
  const agree = (["strategy", "windows"] as const).every((field) => same(actual[field], wanted[field]));
  return agree && enforced === (policy?.enforce ?? false);
}

/** Exception: no policy holds back a rollback. Only those replace a whole template. */
function isRollback({ spec }: StoredRelease): boolean {
  return JSON.stringify(spec.change ?? {}).includes('"$patch":"replace"');
}
