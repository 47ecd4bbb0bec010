import { useState } from "preact/hooks";
import type { AvailableAction, Board, Detail, HistoryLine } from "../api.ts";
import { CampaignBody } from "./campaign.tsx";
import { Confirmation } from "./confirmation.tsx";
import { clock, day, titleOf, withLocalTimes } from "./format.ts";
import { ReleaseBody } from "./release.tsx";
import { State } from "./state.tsx";

export function focusDetail(): void {
  document.querySelector("main")?.focus();
}

export function DetailPane({ detail, board: { now, queueUrl, clusters } }: { detail: Detail; board: Board }) {
  const { address, phase, message, actions, history } = detail;
  const [asking, setAsking] = useState<AvailableAction>();
  const close = (): void => {
    setAsking(undefined);
    // A dialog hands the focus back to its button, but a command that worked has often taken that away.
    if (!document.activeElement?.closest(".actions")) focusDetail();
  };
  return (
    <>
      <header class="heading">
        <h1>{titleOf(address)}</h1>
        <span role="status">
          <State is={phase} />
        </span>
        <div class="actions">
          {actions.map((action) => (
            <button key={action.label} type="button" onClick={() => setAsking(action)}>
              {action.label}
            </button>
          ))}
        </div>
      </header>
      <p class="message">{withLocalTimes(message)}</p>
      {detail.kind === "Release" ? (
        <ReleaseBody release={detail} now={now} />
      ) : (
        <CampaignBody campaign={detail} clusters={clusters} />
      )}
      <History history={history} />
      {asking && <Confirmation address={address} action={asking} queueUrl={queueUrl} onClose={close} />}
    </>
  );
}

function History({ history }: { history: readonly HistoryLine[] }) {
  return (
    <section aria-label="History">
      <h2>History</h2>
      <ol class="history" reversed>
        {history.toReversed().map(({ at, text }, index) => (
          <li key={history.length - index}>
            <time class="dim" dateTime={new Date(at).toISOString()}>
              {day(at)} {clock(at)}
            </time>
            <span>{text}</span>
          </li>
        ))}
      </ol>
    </section>
  );
}
