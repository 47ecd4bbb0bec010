import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import type { Address, Board, ClusterState, Summary } from "../api.ts";
import { ago, capital, titleOf } from "./format.ts";
import { linkTo } from "./location.ts";
import { State } from "./state.tsx";

export function Sidebar({ board, live, chosen }: { board: Board; live: boolean; chosen: Address | undefined }) {
  const { summaries, clusters, now } = board;
  const here = chosen && linkTo(chosen);
  const group = (title: string, active: boolean) => {
    const members = summaries.filter((each) => each.active === active);
    return (
      <section aria-label={title}>
        <h2>{title}</h2>
        {members.length === 0 && <p class="dim">None</p>}
        <ul>
          {members.map((each) => (
            <Entry key={linkTo(each.address)} summary={each} here={here} now={now} />
          ))}
        </ul>
      </section>
    );
  };
  return (
    <nav>
      <section aria-label="Clusters">
        <h2>Clusters</h2>
        <ul>
          {clusters.map((cluster) => (
            <Cluster key={cluster.name} cluster={cluster} live={live} now={now} />
          ))}
        </ul>
      </section>
      {group("Active", true)}
      {group("Recent", false)}
    </nav>
  );
}

/** A reading older than this is given with its age. */
const FRESH = 10_000;

function Cluster({
  cluster: { name, readAt, problem },
  live,
  now,
}: {
  cluster: ClusterState;
  live: boolean;
  now: Instant;
}) {
  const health = readAt === undefined ? "Connecting" : now - readAt < FRESH ? "Live" : `Read ${ago(readAt, now)}`;
  return (
    <li class="cluster">
      <span>{name}</span>
      <span class={problem ? "bad" : "dim"}>{problem ? "Unavailable" : live && health}</span>
      {problem && <small class="dim">{capital(problem)}</small>}
    </li>
  );
}

function Entry({ summary, here, now }: { summary: Summary; here: string | undefined; now: Instant }) {
  const { address, phase, active, since, progress } = summary;
  const link = linkTo(address);
  return (
    <li>
      <a class="entry" href={link} aria-current={link === here ? "page" : undefined}>
        <strong>{titleOf(address)}</strong>
        <State is={phase} />
        <small class="dim">
          {address.cluster} / {address.namespace}
        </small>
        <small class="dim">{active ? progress : ago(since, now)}</small>
      </a>
    </li>
  );
}
