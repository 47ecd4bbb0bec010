import { orAfter } from "../../adapters/clusters/or-after.ts";
import { hasStatus } from "../../adapters/kube/errors.ts";
import { SECOND } from "../../contract/duration.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Campaign } from "../../core/campaign/campaign.ts";
import { childLabels, requestId } from "../../core/campaign/children.ts";
import { rollbackId } from "../../core/campaign/stop.ts";
import type { Errand, Mishap } from "../../core/campaign/visits.ts";
import { type Instant, iso } from "../../core/kubernetes/time.ts";
import { newRelease, originOf } from "../../core/model/origin.ts";
import { asWritten } from "../../core/model/release.ts";
import { sendBaton } from "../hop/batons.ts";
import type { Cluster, Ports } from "../ports.ts";
import { carryOut } from "../requests/requests.ts";
import { checkNotReleasedSince, isLasting, NO_ANSWER } from "./observe.ts";
import { reach } from "./reach.ts";

const PATIENCE = 10 * SECOND;

export interface Outing {
  readonly home: Cluster;
  readonly campaign: Campaign;
  /** The requests are issued as of this moment, so that whatever has happened since outranks them. */
  readonly lookedAt: Instant;
}

/** All at once, and each by itself. One that is given up on is a stalled handler like any other. */
export async function runErrands(ports: Ports, outing: Outing, errands: readonly Errand[]): Promise<Mishap[]> {
  const mishaps = errands.map((errand) => {
    const doing = run(ports, outing, errand).then(
      (): Mishap[] => [],
      // What changed under it is seen by the next hop.
      (error) => (hasStatus(error, 409) ? [] : [{ errand, why: messageOf(error), refused: isLasting(error) }]),
    );
    return (ports.orAfter ?? orAfter)(PATIENCE, doing, [{ errand, why: NO_ANSWER, refused: false }]);
  });
  return (await Promise.all(mishaps)).flat();
}

async function run(ports: Ports, outing: Outing, errand: Errand): Promise<unknown> {
  const { home, campaign, lookedAt } = outing;
  const { metadata, status } = campaign;
  const { member, release: name } = errand;
  const { namespace, spec } = member;
  const cluster = reach(ports, outing, errand.cluster);
  const actor = `Campaign ${home.name}/${metadata.namespace}/${metadata.name}`;
  const request = { cluster: cluster.name, namespace, name, actor, issuedAt: iso(lookedAt) };
  const labels = childLabels(campaign);
  const start = { ...request, action: "START", id: requestId(campaign, "START", name) } as const;
  // A command that is ignored uses up its id, so each hop has its own.
  const id = requestId(campaign, status.baton.seq, errand.verb, name);
  const abort = { ...request, action: "ABORT", id, reason: status.ending?.reason } as const;
  switch (errand.verb) {
    case "start":
      await checkNotReleasedSince(ports, cluster, campaign, member);
      return carryOut(ports, { ...start, labels, spec });
    case "promote":
      return carryOut(ports, { ...request, action: "PROMOTE", id, step: errand.step });
    case "update":
      return sendBaton(ports, cluster, await cluster.kube.update(asWritten(errand.object)), "now");
    case "abort":
      return carryOut(ports, abort);
    case "fence": {
      // Should this handler die before the ABORT, the Release can neither expose anything nor push another aside.
      const inert = { ...spec, paused: true, onConflict: "queue" } as const;
      await cluster.kube.create(
        newRelease({ namespace, name, labels }, inert, { ...start, issuedAt: originOf(campaign).issuedAt }),
      );
      return carryOut(ports, abort);
    }
    case "rollBack": {
      const terms = { id: rollbackId(campaign, name), reason: abort.reason, force: status.ending?.force };
      return carryOut(ports, { ...request, action: "ROLLBACK", ...terms });
    }
  }
}
