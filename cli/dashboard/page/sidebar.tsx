import { listed } from "../../../shared/contract/problems.ts";
import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import type { Board, ClusterState } from "../api.ts";
import { matching } from "../filter.ts";
import { ago, capital } from "./format.ts";
import { List } from "./list.tsx";
import type { Place } from "./location.ts";
import { Search } from "./search.tsx";

export function Sidebar({ board, live, place: { chosen, filter } }: { board: Board; live: boolean; place: Place }) {
  const { clusters, now } = board;
  const summaries = board.summaries.filter(matching(filter));
  const missing = clusters.filter(({ problem, readAt }) => problem || !readAt).map(({ name }) => name);
  const filtered = Boolean(filter.search || filter.phase);
  return (
    <nav aria-label="Releases">
      <Search filter={filter} />
      <div class="scroller" tabIndex={-1}>
        <div role="status">
          {missing.length > 0 && (
            <p class="notice person">No word from {listed(missing)}, so this list may lack something.</p>
          )}
          {summaries.length === 0 && <p class="dim">{filtered ? "Nothing matches." : "No Releases."}</p>}
        </div>
        <List summaries={summaries} chosen={chosen} now={now} />
        <section aria-label="Clusters">
          <h2>Clusters</h2>
          <ul>
            {clusters.map((cluster) => (
              <Cluster key={cluster.name} cluster={cluster} live={live} now={now} />
            ))}
          </ul>
        </section>
      </div>
    </nav>
  );
}

function Cluster({ cluster, live, now }: { cluster: ClusterState; live: boolean; now: Instant }) {
  const { name, readAt, problem, slow } = cluster;
  const health = readAt === undefined ? "Connecting" : slow ? `Read ${ago(readAt, now)}` : "Live";
  return (
    <li class="cluster">
      <span class="line">
        <span>{name}</span>
        <span class={problem ? "bad" : slow ? "waiting" : "dim"}>{problem ? "Unavailable" : live && health}</span>
      </span>
      {problem && <small class="dim">{capital(problem)}</small>}
    </li>
  );
}
