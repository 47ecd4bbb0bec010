// Where a message waits its turn. This reads a body leniently: its handler is the one to refuse it.

import { SECOND } from "../../contract/duration.ts";
import type { QueueName } from "../../contract/functions.ts";
import { tryParseJson } from "../../contract/json.ts";
import { textOf } from "../../contract/lenient.ts";
import { openMessage } from "../../contract/requests.ts";
import type { Clusters } from "../../engine/ports.ts";
import { defaultClusterName } from "../../engine/requests/intake.ts";
import type { Ticket } from "./fair-gate.ts";

export interface Placement {
  /** The outside system whose capacity it uses: one cluster, or one sink. */
  readonly lane: string;
  /** Messages with one subject go one at a time, since they would only conflict or overtake each other. */
  readonly subject?: string;
  readonly ticket: Ticket;
}

/** Releases that are under way get this many turns for each that begins, so that few are half done at a time. */
const COST_OF_A_START = 6;

/** Work that has taken this long waits for something slow, such as one namespace's admission webhook. */
const LAPSE = 2 * SECOND;

/** These call providers, hooks and other clusters, which may hang, and their own cluster only briefly. */
const CALLS_OUTSIDE: readonly QueueName[] = ["run-analysis", "advance-campaign"];
const OUTSIDE_LAPSE = 250;

const STOPS = ["ABORT", "PAUSE", "ROLLBACK"];

export function placementOf(clusters: Clusters, queue: QueueName, body: string): Placement {
  const content: Record<string, unknown> = Object(queue === "requests" ? requestIn(body) : tryParseJson(body));
  if (queue === "notify") {
    const { cluster, namespace, name } = Object(content.event);
    const lane = `sink ${textOf(content.sink)}`;
    const flow = `${textOf(cluster)}/${textOf(namespace)}`;
    return { lane, subject: `${lane}/${flow}/${textOf(name)}`, ticket: { flow, cost: 1 } };
  }
  const lane = `cluster ${textOf(content.cluster) ?? defaultClusterName(clusters)}`;
  const namespace = textOf(content.namespace);
  const action = textOf(content.action)?.trim().toUpperCase() ?? "";
  const starts = queue === "claim-deployment" || action === "START";
  const ticket = {
    flow: `${namespace}/${queue}/${starts}`,
    cost: starts ? COST_OF_A_START : 1,
    urgent: queue === "release-deployment" || STOPS.includes(action),
    lapse: CALLS_OUTSIDE.includes(queue) ? OUTSIDE_LAPSE : LAPSE,
  };
  // Hops have no subject: an abort's must not wait for the watch or the measurement that it overtakes.
  const name = queue === "requests" && textOf(content.name ?? content.rolloutName ?? Object(content.target).name);
  return { lane, ticket, subject: name ? `${lane}/${namespace}/${name}` : undefined };
}

function requestIn(body: string): unknown {
  try {
    return openMessage(body).content;
  } catch {
    return undefined;
  }
}
