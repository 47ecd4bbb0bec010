import { splitAtSuggestions } from "../../../shared/core/model/suggestions.ts";
import { withLocalTimes } from "./format.ts";

/** A text of the engine's, with its times in the reader's zone, and its commands set off so that a click selects one. */
export function Message({ text }: { text: string }) {
  return (
    <p>
      {splitAtSuggestions(text).map((part, index) =>
        index % 2 ? <code key={index}>{part}</code> : withLocalTimes(part),
      )}
    </p>
  );
}
