import { useEffect, useState } from "preact/hooks";
import { SECOND } from "../../../shared/contract/duration.ts";
import { messageOf } from "../../../shared/contract/problems.ts";
import type { Address, Board, CommandRequest, Outcome } from "../api.ts";
import { type Place, queryOf, token } from "./location.ts";

const POLL_INTERVAL = SECOND;

/** A board that takes longer than this is no longer live. Its request goes on, in case the server is only slow. */
const LATE_AFTER = 4 * SECOND;
const BOARD_TIMEOUT = 20 * SECOND;
const COMMAND_TIMEOUT = 45 * SECOND;

export interface Live {
  readonly board?: Board;
  /** What the board was asked about, which lags a moment behind what is chosen. */
  readonly about?: Address;
  /** Why the board is no longer current. */
  readonly fault?: string;
  /** The tab has been hidden, and has not been answered since. */
  readonly asleep?: boolean;
}

/** The server's run that the token was last proved to. */
let run = "";

async function proof(): Promise<string> {
  const bytes = (text: string) => new TextEncoder().encode(text);
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes(token() || "none"), hmac, false, ["sign"]);
  const signature = new Uint8Array(await crypto.subtle.sign(hmac, key, bytes(run)));
  return [...signature].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function call<T>(path: string, init: RequestInit, silence: string, again = true): Promise<T> {
  const headers = { authorization: `Bearer ${await proof()}`, "content-type": "application/json" };
  const fail = (): never => {
    throw new Error(silence);
  };
  const response = await fetch(path, { ...init, headers }).catch(fail);
  const body = await response.json().catch(fail);
  if (response.status === 401 && again) {
    run = String(body.run);
    return call(path, init, silence, false);
  }
  if (!response.ok) throw new Error(body.error);
  return body;
}

export function sendCommand(request: CommandRequest): Promise<Outcome> {
  const init = { method: "POST", body: JSON.stringify(request), signal: AbortSignal.timeout(COMMAND_TIMEOUT) };
  return call("api/orders", init, "baton dashboard did not answer. The command may have been given: see the history.");
}

/** Keeps the board current. A hidden tab asks for nothing, so it costs the clusters nothing. */
export function useBoard({ chosen: about, filter }: Place): Live {
  const [live, setLive] = useState<Live>({});
  useEffect(() => {
    const leaving = new AbortController();
    const note = (news: Live): void => {
      if (!leaving.signal.aborted) setLive((known) => ({ ...known, ...news }));
    };
    const look = async (): Promise<void> => {
      const signal = AbortSignal.any([leaving.signal, AbortSignal.timeout(BOARD_TIMEOUT)]);
      const late = setTimeout(note, LATE_AFTER, { fault: "baton dashboard has stopped answering." });
      const silence = "nothing answers. This tab carries on once baton dashboard runs again.";
      await call<Board>(`api/board?${queryOf({ ...about, ...filter })}`, { signal }, silence).then(
        (board) => note({ board, about, fault: undefined, asleep: false }),
        (error) => note({ fault: messageOf(error) }),
      );
      clearTimeout(late);
    };
    const keepLooking = async (): Promise<void> => {
      while (!leaving.signal.aborted) {
        if (document.hidden) note({ asleep: true });
        else await look();
        await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
      }
    };
    keepLooking();
    return () => leaving.abort();
  }, [about, filter]);
  return live;
}
