import { useEffect, useRef } from "preact/hooks";
import type { Address, Board } from "../api.ts";
import { matching } from "../filter.ts";
import { type Live, useBoard } from "./client.ts";
import { DetailPane } from "./detail.tsx";
import { focusList, focusSearch, NARROW } from "./focus.ts";
import { ago, capital, clock } from "./format.ts";
import { keyOf, linkTo, replacePlace, usePlace } from "./location.ts";
import { Sidebar } from "./sidebar.tsx";

export function App() {
  const place = usePlace();
  const { chosen, filter } = place;
  const live = useBoard(place);
  const { board, about, fault } = live;
  const troubles = board?.summaries.filter(({ group }) => group === "trouble").length;
  useEffect(() => {
    document.title = `${troubles ? `(${troubles}) ` : ""}${chosen ? `${chosen.name} · ` : ""}Baton`;
  }, [chosen, troubles]);
  const opened = useRef(false);
  const settled = board?.clusters.every(({ readAt, problem }) => readAt || problem);
  const first = settled ? board?.summaries.find(matching(filter))?.address : undefined;
  useEffect(() => {
    // Only once, and written into the URL, so that a newer Release cannot replace it while the user reads.
    if (!opened.current && !chosen && first && !NARROW.matches) replacePlace(first);
    opened.current ||= Boolean(chosen ?? first);
  }, [chosen, first]);
  useEffect(() => {
    addEventListener("keydown", onShortcut);
    return () => removeEventListener("keydown", onShortcut);
  }, []);
  return (
    <>
      <header class="top">
        <strong>Baton</strong>
        {board && <span class="dim wide">{board.queueUrl ? "Commands go to the queue" : "Commands act directly"}</span>}
        <Pulse live={live} />
      </header>
      <div role="alert">
        {fault && (
          <p class="notice trouble">
            <strong>Not live{board && ` since ${clock(board.now)}`}.</strong> {capital(fault)}
          </p>
        )}
      </div>
      {board && (
        <div class={`panes ${chosen ? "opened" : ""} ${fault ? "stale" : ""}`}>
          <Sidebar board={board} live={!fault && !live.asleep} place={place} />
          <main tabIndex={-1}>
            <a class="back" href={linkTo()} onClick={focusList}>
              ‹ All Releases
            </a>
            {about === chosen && <Chosen board={board} chosen={chosen} />}
          </main>
        </div>
      )}
    </>
  );
}

function onShortcut(event: KeyboardEvent): void {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const busy = target instanceof Element && target.closest("input, select, dialog");
  if (busy || ctrlKey || metaKey || altKey || (key !== "/" && key !== "Escape")) return;
  event.preventDefault();
  if (NARROW.matches) location.hash = linkTo();
  (key === "/" ? focusSearch : focusList)();
}

/** "Live" only while the server answers, and then with the clusters that do not. */
function Pulse({ live: { board, fault, asleep } }: { live: Live }) {
  if (fault) return <span class="pulse bad">Not live</span>;
  const all = board?.clusters ?? [];
  const answering = all.filter(({ readAt, problem, slow }) => readAt && !problem && !slow);
  const connecting = answering.length === 0 && !all.some(({ readAt, problem }) => readAt || problem);
  if (asleep || connecting) return <span class="pulse dim">Connecting</span>;
  if (answering.length === all.length) return <span class="pulse good">Live</span>;
  return (
    <span class="pulse waiting">
      {answering.length} of {all.length} clusters live
    </span>
  );
}

function Chosen({ board, chosen }: { board: Board; chosen: Address | undefined }) {
  if (!chosen) {
    return (
      <p class="dim">
        Choose a Release from the list, or start one with <code>baton start -f release.yaml</code>.
      </p>
    );
  }
  const { readAt, problem, slow } = board.clusters.find(({ name }) => name === chosen.cluster) ?? {};
  if (!board.detail) {
    const listed = board.summaries.find(({ address }) => keyOf(address) === keyOf(chosen));
    if (listed) return <p class="notice trouble">{listed.progress}</p>;
    const subject = `${chosen.kind} ${chosen.namespace}/${chosen.name}`;
    return (
      <p class="dim">{readAt ? `There is no ${subject} in ${chosen.cluster}.` : `No word from ${chosen.cluster}.`}</p>
    );
  }
  return (
    <>
      {(problem || slow) && readAt && (
        <p class="notice person">
          This is how it stood {ago(readAt, board.now)}: {chosen.cluster}{" "}
          {problem ? "has stopped answering" : "has yet to answer again"}.
        </p>
      )}
      <DetailPane key={keyOf(chosen)} detail={board.detail} board={board} />
    </>
  );
}
