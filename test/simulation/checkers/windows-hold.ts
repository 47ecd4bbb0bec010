import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { ENGINE_SKEW } from "../engine/platform.ts";
import { isClosed } from "../scenarios/windows.ts";
import type { Checker, Simulation } from "../simulation.ts";

/** That no window holds an abort is left to "it ends": some freezes outlast the run. */
export function windowsHold(sim: Simulation): Checker {
  return {
    guarantee: "3 nothing starts outside the windows",
    afterWrite({ object, entry, before, by }) {
      const { spec, status } = entry?.release ?? {};
      if (object.kind !== "Release" || !by || !spec?.windows || !status) return undefined;
      // Exception: a hop that began before the window closed may finish.
      const { windows } = spec;
      if (![by.startedAt - ENGINE_SKEW, sim.time.now + ENGINE_SKEW].every((at) => isClosed(windows, at)))
        return undefined;
      const was = (before as StoredRelease | undefined)?.status;
      if (status.claim && !was?.claim) return "the target was claimed";
      const moved = (["step", "shifted"] as const).find((field) => (status[field] ?? -1) > (was?.[field] ?? -1));
      return moved && `status.${moved} went on to ${status[moved]}`;
    },
  };
}
