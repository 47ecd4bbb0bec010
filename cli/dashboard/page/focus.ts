// Where the keyboard goes. The list is one stop for Tab, and the arrow keys move within it.

export const NARROW = matchMedia("(width < 56rem)");

/** A part that is hidden on a narrow screen can take the focus only once the page has been drawn again. */
function focusSoon(find: () => HTMLElement | null | undefined, frames = 10): void {
  const element = find();
  element?.focus();
  if (element !== document.activeElement && frames > 0) requestAnimationFrame(() => focusSoon(find, frames - 1));
}

export function focusDetail(): void {
  focusSoon(() => document.querySelector("main"));
}

export function focusSearch(): void {
  focusSoon(() => document.querySelector<HTMLElement>("[type=search]"));
}

export function focusList(): void {
  focusSoon(() => rows().find(({ tabIndex }) => tabIndex === 0));
}

export function rows(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>("[data-row]")];
}

export function moveInList(event: KeyboardEvent): void {
  const all = rows();
  const at = all.indexOf(event.target as HTMLElement);
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key];
  if (to === undefined || at < 0) return;
  event.preventDefault();
  if (to < 0) focusSearch();
  else all[to]?.focus();
}
