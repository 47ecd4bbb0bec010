import { useEffect } from "preact/hooks";
import type { Address, Board } from "../api.ts";
import { useBoard } from "./client.ts";
import { DetailPane, focusDetail } from "./detail.tsx";
import { ago, capital } from "./format.ts";
import { linkTo, useChosen } from "./location.ts";
import { Sidebar } from "./sidebar.tsx";

export function App() {
  const chosen = useChosen();
  const { board, about, fault } = useBoard(chosen);
  const first = board?.summaries[0]?.address;
  useEffect(() => {
    // The selection is written into the URL, so that a newer Release cannot replace it while the user reads.
    if (!chosen && first) location.replace(linkTo(first));
    document.title = chosen ? `${chosen.name} · Baton` : "Baton";
  }, [chosen, first]);
  return (
    <>
      <header class="top">
        <button type="button" class="skip" onClick={focusDetail}>
          Skip the list
        </button>
        <strong>Baton</strong>
        {board && <span class="dim">{board.queueUrl ? "Commands go to the queue" : "Commands act directly"}</span>}
      </header>
      <div role="alert">{fault && <p class="notice bad">Not live. {capital(fault)}</p>}</div>
      {board && (
        <div class="panes">
          <Sidebar board={board} live={!fault} chosen={chosen} />
          <main tabIndex={-1}>{about === chosen && <Chosen board={board} chosen={chosen} />}</main>
        </div>
      )}
    </>
  );
}

function Chosen({ board, chosen }: { board: Board; chosen: Address | undefined }) {
  if (!chosen) {
    return (
      <p class="dim">
        Nothing to show yet. Start a Release with <code>baton start -f release.yaml</code>.
      </p>
    );
  }
  const { readAt, problem } = board.clusters.find(({ name }) => name === chosen.cluster) ?? {};
  if (!board.detail) {
    const subject = `${chosen.kind} ${chosen.namespace}/${chosen.name}`;
    return (
      <p class="dim">{readAt ? `There is no ${subject} in ${chosen.cluster}.` : `No word from ${chosen.cluster}.`}</p>
    );
  }
  return (
    <>
      {problem && readAt && (
        <p class="notice waiting">
          This is how it stood {ago(readAt, board.now)}: {chosen.cluster} has stopped answering.
        </p>
      )}
      <DetailPane key={linkTo(chosen)} detail={board.detail} board={board} />
    </>
  );
}
