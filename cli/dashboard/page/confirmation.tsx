import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../shared/contract/problems.ts";
import type { Address, AvailableAction, Outcome } from "../api.ts";
import { sendCommand } from "./client.ts";
import { capital, titleOf } from "./format.ts";
import { State } from "./state.tsx";

interface Props {
  readonly address: Address;
  readonly action: AvailableAction;
  readonly queueUrl: string | undefined;
  readonly onClose: () => void;
}

type Progress =
  | { readonly stage: "asking"; readonly fault?: string }
  | { readonly stage: "sending" }
  | { readonly stage: "judged"; readonly outcome: Outcome };

const DIRECTLY = "It is carried out directly from this machine. Later steps still need an engine.";

/** A native modal dialog, so the browser keeps the focus inside it and closes it on Escape. */
export function Confirmation({ address, action, queueUrl, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const verdict = useRef<HTMLParagraphElement>(null);
  const [reason, setReason] = useState("");
  const [progress, setProgress] = useState<Progress>({ stage: "asking" });
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const rollsBack = action.command.action === "ROLLBACK";
  const [preview, setPreview] = useState<Outcome>();
  const [force, setForce] = useState(false);
  useEffect(() => {
    if (!rollsBack) return;
    sendCommand({ ...address, ...action.command, dryRun: true }).then(setPreview, (error) =>
      setPreview({ result: "ignored", detail: `what it would do is not known: ${messageOf(error)}` }),
    );
  }, []);
  const asking = progress.stage === "asking";
  // Not on the close event: that comes a frame later, by when the next dialog may have been asked for.
  const close = (): void => {
    dialog.current?.close();
    onClose();
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!asking) return;
    // Not on Close, where a second Enter would take the verdict away unread.
    verdict.current?.focus();
    setProgress({ stage: "sending" });
    sendCommand({ ...address, ...action.command, force: force || undefined, reason: reason.trim() || undefined }).then(
      (outcome) => setProgress({ stage: "judged", outcome }),
      (error) => setProgress({ stage: "asking", fault: messageOf(error) }),
    );
  };
  return (
    <dialog
      ref={dialog}
      onCancel={close}
      aria-labelledby="question"
      aria-describedby="consequence"
      onClickCapture={ignoreRepeat}
      onKeyDownCapture={ignoreRepeat}
    >
      <form onSubmit={submit}>
        <h2 id="question">
          {action.label}: {titleOf(address)} in {address.cluster} / {address.namespace}
        </h2>
        <p id="consequence">{action.consequence}</p>
        {action.facts.length > 0 && (
          <dl class="outcome">
            {action.facts.map(({ label, values }) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{values.join(", ")}</dd>
              </div>
            ))}
          </dl>
        )}
        {preview && (
          <p class={`preview ${preview.result === "refused" ? "bad" : ""}`}>{capital(preview.detail ?? "")}</p>
        )}
        {preview?.result === "refused" && (
          <label class="choice">
            <input
              type="checkbox"
              checked={force}
              disabled={!asking}
              onChange={(e) => setForce(e.currentTarget.checked)}
            />
            Force: discard what has changed since
          </label>
        )}
        <label>
          Reason (optional)
          <input value={reason} maxLength={500} disabled={!asking} onInput={(e) => setReason(e.currentTarget.value)} />
        </label>
        <small class="dim">{queueUrl ? `It is sent to the queue ${queueUrl}` : DIRECTLY}</small>
        <footer>
          <button type="button" onClick={close}>
            {asking ? "Cancel" : "Close"}
          </button>
          <button type="submit" class={action.grave ? "grave" : "primary"} disabled={!asking}>
            {action.label}
          </button>
        </footer>
        <p ref={verdict} role="status" tabIndex={-1}>
          <Report progress={progress} />
        </p>
      </form>
    </dialog>
  );
}

/** The second half of a double click, or an Enter that is held down, was meant for the button before. */
function ignoreRepeat(event: MouseEvent | KeyboardEvent): void {
  const onButton = event.target instanceof HTMLButtonElement;
  if (!(event instanceof KeyboardEvent ? event.repeat && event.key === "Enter" : onButton && event.detail > 1)) return;
  event.preventDefault();
  event.stopPropagation();
}

function Report({ progress }: { progress: Progress }) {
  switch (progress.stage) {
    case "asking":
      return progress.fault ? <span class="bad">{capital(progress.fault)}</span> : null;
    case "sending":
      return <>Waiting for the verdict…</>;
    case "judged":
      return (
        <>
          <State is={progress.outcome.result} /> {capital(progress.outcome.detail ?? "")}
        </>
      );
  }
}
