import { formatDuration } from "../../../shared/contract/duration.ts";
import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import type { Change, ReleaseDetail, StepView } from "../api.ts";
import { Charts } from "./chart.tsx";
import { capital } from "./format.ts";

/** Other steps show their number, but for the promotion, which the status does not count. */
const MARKS: Readonly<Record<StepView["state"], string>> = { ahead: "", current: "", done: "✓", stopped: "✕" };

export function ReleaseBody({ release, now }: { release: ReleaseDetail; now: Instant }) {
  const { warnings, steps, background, attempt } = release;
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} class="notice person">
          {warning}
        </p>
      ))}
      <Facts release={release} />
      <section aria-label="Steps">
        <h2>{attempt > 1 ? `Steps of attempt ${attempt}` : "Steps"}</h2>
        <ol class={`steps ${release.group}`}>
          {steps.map((step, index) => (
            <li key={index} class={step.state} aria-current={step.state === "current" ? "step" : undefined}>
              <span class="mark" role="img" aria-label={step.state}>
                {MARKS[step.state] || (index < steps.length - 1 && index + 1)}
              </span>
              <span class="what">{capital(step.description)}</span>
              <span class="dim">{timing(step, now)}</span>
              <Charts metrics={step.metrics} />
            </li>
          ))}
        </ol>
      </section>
      {background.length > 0 && (
        <section aria-label="Background analysis">
          <h2>Background analysis</h2>
          <Charts metrics={background} />
        </section>
      )}
    </>
  );
}

function timing({ state, began, ends }: StepView, now: Instant): string {
  if (began === undefined) return "";
  if (state !== "current") return formatDuration((ends ?? began) - began);
  return ends === undefined ? `for ${formatDuration(now - began)}` : `${formatDuration(ends - now)} left`;
}

function Facts({ release: { changes, weight, pods, active, group } }: { release: ReleaseDetail }) {
  return (
    <dl class="facts">
      {changes.length > 0 && (
        <div>
          <dt>Change</dt>
          {changes.map((change) => (
            <dd key={change.field}>{describeChange(change)}</dd>
          ))}
        </div>
      )}
      {active && (
        <div>
          <dt>Weight</dt>
          <dd>
            {weight.actual}% actual, {weight.requested}% requested
          </dd>
          <dd>
            <svg class="weight" aria-hidden="true">
              <rect class="track" y="4" width="100%" height="6" />
              <rect class="actual" y="4" width={`${weight.actual}%`} height="6" />
              <line x1={`${weight.requested}%`} x2={`${weight.requested}%`} y2="14" />
            </svg>
          </dd>
        </div>
      )}
      {active && pods && (
        <div>
          <dt>Pods ready</dt>
          <dd>
            Stable {pods.stable.ready} of {pods.stable.desired}
          </dd>
          <dd class={group === "trouble" && pods.canary.ready < pods.canary.desired ? "state bad" : undefined}>
            Canary {pods.canary.ready} of {pods.canary.desired}
          </dd>
        </div>
      )}
    </dl>
  );
}

function describeChange({ field, from, to }: Change): string {
  return to === undefined ? field : `${field}: ${from ? `${from} ` : ""}→ ${to}`;
}
