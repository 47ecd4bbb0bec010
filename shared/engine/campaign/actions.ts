import { orAfter } from "../../adapters/clusters/or-after.ts";
import { hasStatus } from "../../adapters/kube/errors.ts";
import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Campaign } from "../../core/campaign/campaign.ts";
import { childLabels, requestId } from "../../core/campaign/children.ts";
import { rollbackId } from "../../core/campaign/stop.ts";
import type { Action, ActionError } from "../../core/campaign/visits.ts";
import { type Instant, iso } from "../../core/kubernetes/time.ts";
import { newRelease, originOf } from "../../core/model/origin.ts";
import { withoutPolicySettings } from "../../core/model/release.ts";
import { sendBaton } from "../hop/batons.ts";
import type { Cluster, Ports } from "../ports.ts";
import { handleRequest } from "../requests/requests.ts";
import { checkNotReleasedSince, isPermanent, NO_ANSWER } from "./observe.ts";
import { reach } from "./reach.ts";
import { permitOf } from "./requests.ts";

const TIMEOUT = 10 * SECOND;

export interface ActionContext {
  readonly home: Cluster;
  readonly campaign: Campaign;
  /** The requests are issued as of this moment, so that whatever has happened since outranks them. */
  readonly observedAt: Instant;
}

/** Runs the actions in parallel, and none stops another. One that times out is fenced like any stalled handler. */
export async function runActions(
  ports: Ports,
  context: ActionContext,
  actions: readonly Action[],
): Promise<ActionError[]> {
  const actionErrors = actions.map((action) => {
    const running = run(ports, context, action).then(
      (): ActionError[] => [],
      // After a conflict, the next hop observes what has changed.
      (error) => (hasStatus(error, 409) ? [] : [{ action, why: messageOf(error), refused: isPermanent(error) }]),
    );
    return (ports.orAfter ?? orAfter)(TIMEOUT, running, [{ action, why: NO_ANSWER, refused: false }]);
  });
  return (await Promise.all(actionErrors)).flat();
}

async function run(ports: Ports, context: ActionContext, action: Action): Promise<unknown> {
  const { home, campaign, observedAt } = context;
  const { metadata, status } = campaign;
  const { member, release: name } = action;
  const { namespace, spec } = member;
  const cluster = reach(ports, context, action.cluster);
  const actor = `Campaign ${home.name}/${metadata.namespace}/${metadata.name}`;
  const request = { cluster: cluster.name, namespace, name, actor, issuedAt: iso(observedAt) };
  const labels = childLabels(campaign);
  const start = { ...request, action: "START", id: requestId(campaign, "START", name) } as const;
  // A command that is ignored uses up its id, so each hop has its own.
  const id = requestId(campaign, status.baton.seq, action.verb, name);
  const abort = { ...request, action: "ABORT", id, reason: status.ending?.reason } as const;
  switch (action.verb) {
    case "start":
      await checkNotReleasedSince(ports, cluster, campaign, member);
      return handleRequest(ports, { ...start, labels, spec }, permitOf(ports, campaign));
    case "promote":
      return handleRequest(ports, { ...request, action: "PROMOTE", id, step: action.step });
    case "update":
      return sendBaton(ports, cluster, await cluster.kube.update(withoutPolicySettings(action.object)), "now");
    case "abort":
      return handleRequest(ports, abort);
    case "fence": {
      // Should this handler die before the ABORT, the Release can neither expose anything nor push another aside.
      const inert = { ...spec, paused: true, onConflict: "queue" } as const;
      await cluster.kube.create(
        newRelease({ namespace, name, labels }, inert, { ...start, issuedAt: originOf(campaign).issuedAt }),
      );
      return handleRequest(ports, abort);
    }
    case "rollBack": {
      const terms = { id: rollbackId(campaign, name), reason: abort.reason, force: status.ending?.force };
      return handleRequest(ports, { ...request, action: "ROLLBACK", ...terms });
    }
  }
}
