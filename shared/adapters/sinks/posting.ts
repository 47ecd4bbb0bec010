import type { ReadSecret } from "../aws/secrets.ts";
import type { HttpReply } from "../http/client.ts";
import { type Exchange, exchange } from "../http/exchange.ts";
import { describeRefusal, isSuccess } from "../http/reply.ts";

/** Rejects unless the reply is a success, with a reason that has been cleared of credentials. */
export async function posted({ readSecret }: SinkAccess, post: (call: Exchange) => Promise<HttpReply>): Promise<void> {
  const { why } = await exchange<{ kind: "posted"; why?: string }>(
    readSecret,
    async (call) => {
      const reply = await post(call);
      return { kind: "posted", why: isSuccess(reply) ? undefined : describeRefusal(reply) };
    },
    (why) => ({ kind: "posted", why }),
  );
  if (why !== undefined) throw new Error(why);
}

export interface SinkAccess {
  readonly readSecret: ReadSecret;
  readonly now: () => number;
}
