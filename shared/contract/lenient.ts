// Lenient parsing of commands: a mistake in a field that a command does not need must not block it.

import { distance } from "fastest-levenshtein";
import { timestamp } from "./fields.ts";
import { clip } from "./problems.ts";

export const LONGEST = { id: 256, actor: 256, reason: 4096 } as const;

/** These say where a command goes, so a mistake in one of them is never passed over. */
const ADDRESS = ["action", "kind", "cluster", "namespace", "name", "target", "rolloutName"];

/** An unknown field like this may have been meant to send the command elsewhere, or nowhere. */
const DIVERTING = /cluster|context|kind|dry/i;

type Fields = Record<string, unknown>;

function actionOf(content: unknown): string {
  const { action } = Object(content) as Fields;
  return typeof action === "string" ? action.trim().toUpperCase() : "";
}

/** Whether a request is an ABORT or a PAUSE. */
export function isStopCommand(content: unknown): boolean {
  return ["ABORT", "PAUSE"].includes(actionOf(content));
}

/** A command with its notes for the history made to fit. An ABORT or PAUSE also loses all else that is wrong with it. */
export function withoutNeedlessFields(content: unknown): unknown {
  if (["", "START"].includes(actionOf(content))) return content;
  const { actor, reason, ...rest } = content as Fields;
  const notes = { actor: note(actor, LONGEST.actor), reason: note(reason, LONGEST.reason) };
  const needed = isStopCommand(content)
    ? Object.entries(rest).filter(([key, value]) => isNeeded(key, value))
    : undefined;
  return { ...(needed ? Object.fromEntries(needed) : rest), ...notes };
}

function note(value: unknown, length: number): string | undefined {
  const text = ["string", "number", "boolean"].includes(typeof value) ? String(value) : "";
  return clip(text, length) || undefined;
}

/** An id or a time that is left out is taken from the message. */
function isNeeded(key: string, value: unknown): boolean {
  if (key === "id")
    return Number.isSafeInteger(value) || (typeof value === "string" && note(value, LONGEST.id) === value);
  if (key === "issuedAt") return timestamp.safeParse(value).success;
  return DIVERTING.test(key) || ADDRESS.includes(key) || ["cluster", "kind"].some((field) => isTypoOf(key, field));
}

export function isTypoOf(word: string, meant: string): boolean {
  const letters = (text: string): string => [...text.toLowerCase()].sort().join("");
  return distance(word.toLowerCase(), meant) <= meant.length / 3 || letters(word) === letters(meant);
}

/** A field of a request that may be malformed, as text for an event or a listing. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" ? clip(String(value), 256) : undefined;
}
