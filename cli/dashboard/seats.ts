// A dashboard that is started again takes the port and the token of the last one, so that open tabs carry on.
import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HOUR } from "../../shared/contract/duration.ts";

export interface Seat {
  readonly port: number;
  readonly token: string;
}

/** How long after its dashboard has stopped a token is still taken up again. */
const KEPT_FOR = 12 * HOUR;

const TOKEN = /^[\w-]{32}$/;

export function newToken(): string {
  return randomBytes(24).toString("base64url");
}

/** It has a file for each port. Without a home there is none, and nothing is kept. */
export function seatFolder({ XDG_STATE_HOME, HOME, LOCALAPPDATA }: NodeJS.ProcessEnv): string | undefined {
  const state = XDG_STATE_HOME || (HOME && join(HOME, ".local", "state")) || LOCALAPPDATA;
  return state ? join(state, "baton", "dashboard") : undefined;
}

/** The one that was in use last comes first. Those that have expired, or that others could read, are deleted. */
export async function recentSeats(folder: string): Promise<Seat[]> {
  const read = async (name: string): Promise<(Seat & { readonly at: number })[]> => {
    const path = join(folder, name);
    const [{ mtimeMs: at, mode }, token] = await Promise.all([stat(path), readFile(path, "utf8")]);
    const exposed = process.platform !== "win32" && (mode & 0o077) !== 0;
    if (!exposed && TOKEN.test(token) && Date.now() - at < KEPT_FOR) return [{ port: Number(name), token, at }];
    await rm(path);
    return [];
  };
  const names = (await readdir(folder).catch(() => [])).filter((name) => /^\d{1,5}$/.test(name));
  const seats = await Promise.all(names.map((name) => read(name).catch(() => [])));
  return seats.flat().sort((a, b) => b.at - a.at);
}

export async function keepSeat(folder: string, { port, token }: Seat): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(join(folder, String(port)), token, { mode: 0o600 });
}
