import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { listed, sentences } from "../../contract/problems.ts";
import type { Instant } from "../kubernetes/time.ts";
import { withStatus } from "../model/release.ts";
import { conditionsOf } from "../release/status/conditions.ts";
import { type Campaign, has } from "./campaign.ts";
import { describeRow } from "./members.ts";

/** A succeeded Campaign with its grid as the clusters are now. This is for readers, and is never stored. */
export function withReplacedCells(campaign: Campaign, clusters: ClusterStatus[], now: Instant): Campaign {
  const { spec, status } = campaign;
  const named = (wanted: string): string =>
    listed(
      clusters.flatMap((row) =>
        row.cells.flatMap(({ state }, index) =>
          state === wanted ? `${spec.releases[index]?.name} in ${describeRow(spec, row)}` : [],
        ),
      ),
    );
  const unread = listed(clusters.filter(({ trouble }) => trouble).map(({ cluster }) => cluster));
  const [undone, left] = [named("undone"), named("left")];
  const message = sentences(
    status.message,
    undone && `Rolled back since: ${undone}.`,
    left && `Replaced since: ${left}.`,
    unread && `What runs now in ${unread} could not be read from here.`,
  );
  if (!clusters.some((row) => has(row, ["undone", "left"]))) return withStatus(campaign, { clusters, message });
  const replaced = { rolledBack: undone ? true : undefined };
  const conditions = conditionsOf({ ...status, replaced, message }, false, now);
  return withStatus(campaign, { clusters, message, replaced, conditions });
}
