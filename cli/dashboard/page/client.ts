import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../shared/contract/problems.ts";
import type { Address, Board, CommandRequest, Outcome } from "../api.ts";
import { token } from "./location.ts";

const POLL_INTERVAL = 1000;

export interface Live {
  readonly board?: Board;
  /** What the board was asked about, which lags a moment behind what is chosen. */
  readonly about?: Address;
  /** Why the board is no longer current. */
  readonly fault?: string;
}

async function call<T>(path: string, init: RequestInit): Promise<T> {
  const headers = { authorization: `Bearer ${encodeURIComponent(token())}`, "content-type": "application/json" };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error("nothing answers; is baton dashboard still running?");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export function sendCommand(request: CommandRequest): Promise<Outcome> {
  return call("api/orders", { method: "POST", body: JSON.stringify(request) });
}

/** Keeps the board current. A hidden tab asks for nothing, so it costs the clusters nothing. */
export function useBoard(about: Address | undefined): Live {
  const [live, setLive] = useState<Live>({});
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const look = async (): Promise<void> => {
      const news: Live = await call<Board>(`api/board?${new URLSearchParams({ ...about })}`, { signal }).then(
        (board) => ({ board, about, fault: undefined }),
        (error) => ({ fault: messageOf(error) }),
      );
      if (!signal.aborted) setLive((known) => ({ ...known, ...news }));
    };
    const keepLooking = async (): Promise<void> => {
      while (!signal.aborted) {
        if (!document.hidden) await look();
        await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
      }
    };
    keepLooking();
    return () => leaving.abort();
  }, [about]);
  return live;
}
