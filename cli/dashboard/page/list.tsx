import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import { type Address, GROUPS, type Group, type Summary } from "../api.ts";
import { focusDetail, moveInList, rows } from "./focus.ts";
import { ago, GROUP_TITLES, titleOf } from "./format.ts";
import { keyOf, linkTo } from "./location.ts";
import { Concerns, Phase } from "./state.tsx";

/** A long group must not push the next one out of reach. */
const FIRST_ROWS = 20;
const MORE_ROWS = 100;

interface Props {
  readonly summaries: readonly Summary[];
  readonly chosen: Address | undefined;
  readonly now: Instant;
}

export function List({ summaries, chosen, now }: Props) {
  const [limits, setLimits] = useState<Partial<Record<Group, number>>>({});
  const [visited, setVisited] = useState<string>();
  const groups = GROUPS.map((group) => {
    const members = summaries.filter((each) => each.group === group);
    return { group, count: members.length, shown: members.slice(0, limits[group] ?? FIRST_ROWS) };
  }).filter(({ count }) => count > 0);
  const keys = groups.flatMap(({ shown }) => shown.map(({ address }) => keyOf(address)));
  const here = chosen && keyOf(chosen);
  const tabStop = [visited, here, keys[0]].find((key) => key && keys.includes(key));
  useFocusAcrossMoves();
  const showMore = (group: Group, shown: number): void => {
    // The button may go, so the focus moves to the row above it.
    rows()[rows().indexOf(document.activeElement as HTMLElement) - 1]?.focus();
    setLimits({ ...limits, [group]: shown + MORE_ROWS });
  };
  return groups.map(({ group, count, shown }) => (
    <section key={group} class={`group ${group}`} aria-label={GROUP_TITLES[group]}>
      <h2>
        {GROUP_TITLES[group]} {group !== "recent" && <span class="count">{count}</span>}
      </h2>
      <ul onKeyDown={moveInList}>
        {shown.map((summary) => {
          const key = keyOf(summary.address);
          return (
            <li key={key}>
              <a
                class="entry"
                href={linkTo(summary.address)}
                data-row={key}
                tabIndex={key === tabStop ? 0 : -1}
                aria-current={key === here ? "page" : undefined}
                onFocus={() => setVisited(key)}
                onClick={focusDetail}
              >
                <Entry summary={summary} now={now} />
              </a>
            </li>
          );
        })}
        {shown.length < count && (
          <li>
            <button
              type="button"
              class="more"
              data-row={group}
              tabIndex={-1}
              onClick={() => showMore(group, shown.length)}
            >
              Show more ({count - shown.length})
            </button>
          </li>
        )}
      </ul>
    </section>
  ));
}

/** A row that changes its place or its group loses the focus, and gets it back here. */
function useFocusAcrossMoves(): void {
  const focused = useRef<string | undefined>(undefined);
  focused.current = (document.activeElement as HTMLElement | null)?.dataset.row;
  useLayoutEffect(() => {
    if (focused.current && document.activeElement === document.body)
      rows()
        .find(({ dataset }) => dataset.row === focused.current)
        ?.focus();
  });
}

function Entry({ summary, now }: { summary: Summary; now: Instant }) {
  const { address, active, concerns, since, progress, targets, images } = summary;
  return (
    <>
      <span class="line">
        <strong>{titleOf(address)}</strong>
        {concerns.length > 0 ? <Concerns concerns={concerns.slice(0, 1)} /> : <Phase of={summary} />}
      </span>
      <small class="line">
        <span>{targets.join(", ")}</span>
        <span class="dim image">{images.map((image) => image.replace(/.*\//, "")).join(", ")}</span>
      </small>
      <small class="line dim">
        <span>
          {address.cluster} / {address.namespace}
        </span>
        <span>{active ? progress : ago(since, now)}</span>
      </small>
    </>
  );
}
