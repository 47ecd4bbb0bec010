import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { json } from "node:stream/consumers";
import { messageOf } from "../../shared/contract/problems.ts";
import { EXIT, explain, Stop } from "../exit.ts";
import { printable } from "../output/terminal.ts";
import type { Address, Board, Filter, Outcome } from "./api.ts";
import type { Assets } from "./assets.ts";
import { checkOrigin, checkToken, Refusal, SECURITY_HEADERS } from "./guard.ts";
import type { Seat } from "./seats.ts";

export interface Dashboard {
  readonly assets: Assets;
  board(query: Partial<Address> & Filter): Promise<Board>;
  submit(input: unknown): Promise<Outcome>;
}

export interface Serving {
  readonly seat: Seat;
  /** With the token in its fragment, which a browser sends to nobody. */
  readonly url: string;
  stop(): void;
}

interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string | Uint8Array;
}

const MAX_BODY_BYTES = 8 * 1024;

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** Listens on the first of the seats whose port is free. Port 0 is any free one. */
export async function serve(dashboard: Dashboard, seats: readonly Seat[]): Promise<Serving> {
  const run = randomUUID();
  let lastError = "";
  for (const { port, token } of seats) {
    const server = createServer(async (request, response) => {
      const { status, type, body } = await answer(dashboard, token, run, request).catch(failure);
      response.writeHead(status, { ...SECURITY_HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
    });
    try {
      await once(server.listen(port, "127.0.0.1"), "listening");
    } catch (error) {
      lastError = `could not listen on port ${port} (${messageOf(error)})`;
      continue;
    }
    const seat = { port: (server.address() as AddressInfo).port, token };
    return {
      seat,
      url: `http://127.0.0.1:${seat.port}/#token=${token}`,
      stop: () => server.close().closeAllConnections(),
    };
  }
  throw new Stop(EXIT.couldNotAct, `${lastError}; choose another --port`);
}

async function answer(dashboard: Dashboard, token: string, run: string, request: IncomingMessage): Promise<Reply> {
  checkOrigin(request);
  const { pathname, searchParams } = new URL(`http://localhost${request.url}`);
  const name = pathname.slice(1) || "index.html";
  const asset = request.method === "GET" && dashboard.assets.get(name);
  if (asset) return { status: 200, type: TYPES[extname(name)] ?? "text/plain", body: asset };
  checkToken(request, token, run);
  switch (`${request.method} ${pathname}`) {
    case "GET /api/board":
      return data(200, await dashboard.board(Object.fromEntries(searchParams)));
    case "POST /api/orders":
      return data(200, await dashboard.submit(await readBody(request)));
    default:
      throw new Refusal(404, "there is nothing at this address");
  }
}

async function readBody(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES))
    throw new Refusal(413, `an order must state its length, which may be ${MAX_BODY_BYTES} bytes at most`);
  return json(request).catch((error) => {
    throw new Refusal(400, `the order is not JSON: ${messageOf(error)}`);
  });
}

function failure(error: unknown): Reply {
  if (error instanceof Refusal) return data(error.status, { ...error.more, error: error.message });
  const { code, message } = explain(error);
  return data(code === EXIT.badInput ? 400 : 502, { error: message });
}

/** The page shows markup as text by itself, but not the characters that reverse the direction of text. */
function data(status: number, value: object): Reply {
  const shown = (text: string): string => text.split("\n").map(printable).join("\n");
  const body = JSON.stringify(value, (_key, each) => (typeof each === "string" ? shown(each) : each));
  return { status, type: "application/json", body };
}
