import { hasStatus } from "../shared/adapters/kube/errors.ts";
import { BadInput, messageOf } from "../shared/contract/problems.ts";
import type { ReleaseStatus } from "../shared/contract/release-status.ts";
import { NotThereYet } from "../shared/engine/requests/receipt.ts";

export const EXIT = { done: 0, couldNotAct: 1, badInput: 2, aborted: 3, timedOut: 4, interrupted: 130 } as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Ends the command with this code and message. */
export class Stop extends Error {
  readonly code: ExitCode;

  constructor(code: ExitCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function exitCodeOf({ phase, replaced }: Pick<ReleaseStatus, "phase" | "replaced">): ExitCode {
  if (phase === "Failed") return EXIT.badInput;
  return phase === "Aborted" || phase === "Superseded" || replaced ? EXIT.aborted : EXIT.done;
}

export function explain(error: unknown): Stop {
  if (error instanceof Stop) return error;
  if (error instanceof BadInput || error instanceof NotThereYet) return new Stop(EXIT.badInput, error.message);
  const message = messageOf(error);
  if (hasStatus(error, 404) && /could not find the requested resource|page not found/.test(message)) {
    return new Stop(EXIT.couldNotAct, "Baton is not installed in this cluster; run: baton install");
  }
  if (hasStatus(error, 401))
    return new Stop(EXIT.couldNotAct, "the cluster does not accept these credentials; log in again");
  const unreachable = /ECONN|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT|was aborted/.test(message);
  return new Stop(
    EXIT.couldNotAct,
    unreachable ? `could not connect (${message}); check the address and the network` : message,
  );
}

/** An ABORT or ROLLBACK was ignored, so carrying on from here would do the very opposite of what was asked. */
export function notInEffect(action: string, subject: string): Stop {
  return new Stop(
    EXIT.couldNotAct,
    `the ${action} had no effect on ${subject}; give it again with a new --id, or with none`,
  );
}
