import { useState } from "preact/hooks";
import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import type { AvailableAction, Board, Detail, HistoryLine } from "../api.ts";
import { CampaignBody } from "./campaign.tsx";
import { Confirmation } from "./confirmation.tsx";
import { focusDetail } from "./focus.ts";
import { ago, clock, day, titleOf } from "./format.ts";
import { Message } from "./message.tsx";
import { ReleaseBody } from "./release.tsx";
import { Concerns, Phase } from "./state.tsx";

export function DetailPane({ detail, board: { now, queueUrl, clusters } }: { detail: Detail; board: Board }) {
  const { address, concerns, actions, history } = detail;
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
        <span class="states">
          <span role="status">
            <Phase of={detail} />
          </span>
          <Concerns concerns={concerns} />
        </span>
        <div class="actions">
          {actions.map((action) => (
            <button key={action.label} type="button" class={emphasis(action, detail)} onClick={() => setAsking(action)}>
              {action.label}
            </button>
          ))}
        </div>
      </header>
      <Origin detail={detail} now={now} />
      <Situation detail={detail} />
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

function emphasis({ command: { action } }: AvailableAction, { group }: Detail): string | undefined {
  if (action !== "ABORT" && action !== "ROLLBACK") return undefined;
  return action === "ABORT" && group === "trouble" ? "grave" : "undo";
}

/** What it changes and where, and who started it. */
function Origin({ detail, now }: { detail: Detail; now: Instant }) {
  const { address, origin } = detail;
  const { action, at, actor, reason } = origin;
  return (
    <p class="place">
      {detail.kind === "Release" ? detail.target : `Namespace ${address.namespace}`} in{" "}
      <strong>{address.cluster}</strong>
      <span class="dim">
        {` · ${action === "ROLLBACK" ? "a rollback, started" : "started"} ${ago(at, now)}`}
        {actor && ` by ${actor}`}
        {reason && `: ${reason}`}
      </span>
    </p>
  );
}

/** Why it is where it is, in the colour of what that asks of the reader. */
function Situation({ detail: { phase, concerns, message, findings, noEngine } }: { detail: Detail }) {
  // A missing engine has a notice of its own, and makes no other news bad.
  const troubles = concerns.filter(({ level }) => level === "trouble").length - (noEngine ? 1 : 0);
  const bad = troubles > 0 || phase === "Aborting" || phase === "Aborted" || phase === "Failed";
  const tone = bad ? "trouble" : concerns.some(({ level }) => level === "person") ? "person" : "";
  return (
    <>
      {noEngine && (
        <div class="notice trouble">
          <Message text={noEngine} />
        </div>
      )}
      <div class={`notice situation ${tone}`}>
        {[message, ...findings].map((text, index) => (
          <Message key={index} text={text} />
        ))}
      </div>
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
