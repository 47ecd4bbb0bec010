import type { CampaignDetail, CellView, ClusterState, WaveView } from "../api.ts";
import { Charts } from "./chart.tsx";
import { linkTo } from "./location.ts";
import { State } from "./state.tsx";

export function CampaignBody({ campaign, clusters }: { campaign: CampaignDetail; clusters: readonly ClusterState[] }) {
  const { releases, waves } = campaign;
  const measured = waves.flatMap(({ rows }) => rows).filter(({ metrics }) => metrics.length > 0);
  return (
    <>
      <section class="grid" aria-label="Waves">
        <table>
          <thead>
            <tr>
              {["Wave", "Cluster", ...releases].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
              <td />
            </tr>
          </thead>
          {waves.map((wave) => (
            <Wave key={wave.title} wave={wave} clusters={clusters} />
          ))}
        </table>
      </section>
      {measured.map(({ cluster, metrics }) => (
        <section key={cluster}>
          <h2>Bake in {cluster}</h2>
          <Charts metrics={metrics} />
        </section>
      ))}
    </>
  );
}

function Wave({ wave, clusters }: { wave: WaveView; clusters: readonly ClusterState[] }) {
  const { title, current, remark, rows } = wave;
  return (
    <tbody aria-current={current ? "step" : undefined}>
      {rows.map(({ cluster, cells, note }, row) => (
        <tr key={cluster}>
          {row === 0 && (
            <th scope="rowgroup" rowSpan={rows.length}>
              {title}
              <small class="dim">{remark}</small>
            </th>
          )}
          <th scope="row">{cluster}</th>
          {cells.map((cell, column) => (
            <Cell key={column} cell={cell} linked={clusters.some(({ name }) => name === cluster)} />
          ))}
          <td class="dim">{note}</td>
        </tr>
      ))}
    </tbody>
  );
}

function Cell({ cell: { state, remark, release }, linked }: { cell: CellView; linked: boolean }) {
  const word = <State is={state} />;
  return (
    <td>
      {release && linked ? <a href={linkTo(release)}>{word}</a> : word} <span class="dim">{remark}</span>
    </td>
  );
}
