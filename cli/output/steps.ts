import type { StepEntry } from "../../shared/contract/history.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { isAborting, type Release } from "../../shared/core/model/release.ts";
import { stepsOf } from "../../shared/core/model/steps.ts";
import { pauseEnd } from "../../shared/core/release/stages/pause.ts";
import type { StepProgress } from "./shown.ts";

/** How far each step of the present attempt has got, with the promotion last. */
export function stepProgress(release: Release): StepProgress[] {
  const { history, attempt, phase, claim } = release.status;
  const entries = history.filter((entry): entry is StepEntry => entry.type === "step" && entry.attempt === attempt);
  const steps = stepsOf(release.spec).map(({ description }, index): StepProgress => {
    const entry = entries.find(({ step }) => step === index);
    if (!entry) return { description, state: "ahead" };
    const state = entry.state === "completed" ? "done" : entry.state === "terminated" ? "stopped" : "current";
    const ends = entry.finishedAt ? instant(entry.finishedAt) : pauseEnd(release);
    return { description, state, began: instant(entry.at), ends };
  });
  const unfinished = !claim?.promoting ? "ahead" : isAborting(release) ? "stopped" : "current";
  return [...steps, { description: "promote", state: phase === "Succeeded" ? "done" : unfinished }];
}
