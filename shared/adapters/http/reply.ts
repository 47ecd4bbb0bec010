import { tryParseJson } from "../../contract/json.ts";
import type { HttpReply } from "./client.ts";

export function isSuccess({ status }: HttpReply): boolean {
  return status >= 200 && status < 300;
}

/** The body of a successful reply. Throws for any other. */
export function expectJson(reply: HttpReply): unknown {
  if (!isSuccess(reply)) throw new Error(describeRefusal(reply));
  const json = tryParseJson(reply.body.toString());
  if (json === undefined) throw new Error(`${reply.host} did not answer with JSON; check the url in the config`);
  return json;
}

/** The server's own words, from the fields where APIs put them. Error pages are never quoted. */
export function explanationOf(reply: HttpReply): string | undefined {
  const { error, errors, message } = Object(tryParseJson(reply.body.toString()));
  return [error, errors, message].flat().find((each) => typeof each === "string" && each !== "");
}

export function describeRefusal(reply: HttpReply): string {
  const explanation = explanationOf(reply);
  return `${reply.host} answered ${reply.status}${adviceFor(reply.status)}${explanation ? `: ${explanation}` : ""}`;
}

function adviceFor(status: number): string {
  if (status >= 300 && status < 400) return " (redirects are not followed; put the final URL in the config)";
  if (status === 401 || status === 403) return " (check the credentials in the config)";
  return status === 404 ? " (check the URL)" : "";
}

/** Retry-After holds either seconds or a date. */
export function retryAfterSeconds({ headers }: HttpReply, now: number): number | undefined {
  const value = headers.get("retry-after") ?? "";
  if (/^\d{1,9}$/.test(value)) return Number(value);
  const date = value.endsWith("GMT") ? Date.parse(value) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, Math.ceil((date - now) / 1000));
}
