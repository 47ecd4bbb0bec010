import type { Filter, Summary } from "../api.ts";
import { rows } from "./focus.ts";
import { GROUP_TITLES } from "./format.ts";
import { replacePlace } from "./location.ts";
import { wordFor } from "./state.tsx";

const PHASES: readonly Summary["phase"][] = [
  "Pending",
  "Progressing",
  "Paused",
  "Promoting",
  "Aborting",
  "Succeeded",
  "Aborted",
  "Superseded",
  "Failed",
  "Replaced",
  "RolledBack",
  "Unreadable",
];

export function Search({ filter: { search = "", phase = "" } }: { filter: Filter }) {
  return (
    <search>
      <input
        type="search"
        aria-label="Search by name, target, namespace, cluster or image"
        aria-keyshortcuts="/"
        placeholder="Service, namespace, cluster or image"
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        maxLength={300}
        value={search}
        onInput={(event) => replacePlace({ search: event.currentTarget.value })}
        onKeyDown={toFirstRow}
      />
      <select aria-label="Phase" value={phase} onChange={(event) => replacePlace({ phase: event.currentTarget.value })}>
        <option value="">Any phase</option>
        <option value="trouble">{GROUP_TITLES.trouble}</option>
        <option value="person">{GROUP_TITLES.person}</option>
        {PHASES.map((each) => (
          <option key={each} value={each}>
            {wordFor(each)}
          </option>
        ))}
      </select>
      <small class="dim wide" aria-hidden="true">
        <kbd>/</kbd> search <kbd>↓</kbd> move <kbd>↵</kbd> open
      </small>
    </search>
  );
}

function toFirstRow(event: KeyboardEvent): void {
  if (event.isComposing || (event.key !== "Enter" && event.key !== "ArrowDown")) return;
  event.preventDefault();
  const [first] = rows();
  first?.focus();
  if (event.key === "Enter") first?.click();
}
