import { getRelease, releasesOf } from "../../../shared/adapters/kube/releases.ts";
import type { Received, StartRequest } from "../../../shared/contract/requests.ts";
import { withDefaultStatus } from "../../../shared/core/model/origin.ts";
import {
  isAborting,
  isFinal,
  type Reconciled,
  type Release,
  type StoredRelease,
} from "../../../shared/core/model/release.ts";
import { releaseName } from "../../../shared/core/release/commands/start.ts";
import { rivalsOf } from "../../../shared/core/release/preflight/conflicts.ts";
import { isBatonLost } from "../../../shared/core/release/status/baton.ts";
import { sendBaton } from "../../../shared/engine/hop/batons.ts";
import { checkedRelease } from "../../../shared/engine/inspect/replacements.ts";
import type { Log } from "../../../shared/engine/log.ts";
import type { Cluster } from "../../../shared/engine/ports.ts";
import { handleRequest } from "../../../shared/engine/requests/requests.ts";
import { cannotRun, lackedByRelease } from "../../../shared/hosts/direct/missing-config.ts";
import { type Engine, startEngine } from "../../../shared/hosts/worker/engine.ts";
import { say } from "../../output/terminal.ts";
import type { Session } from "../../session.ts";
import { follow } from "../follow/progress.ts";
import { directNotifier } from "./events.ts";

/** Reconciles one Release with an engine in this process, from its start or from wherever an earlier run left it. */
export async function runRelease(
  session: Session,
  request: Received<StartRequest>,
  timeout?: number,
): Promise<Release> {
  const { terminal } = session;
  const { namespace, spec } = request;
  const name = releaseName(request);
  const cluster = session.ports.clusters.get(request.cluster);
  // An aborting Release that blocks this one may have no other engine to finish it.
  const carries = (release: Reconciled): boolean =>
    (release.metadata.namespace === namespace && release.metadata.name === name) ||
    blocks(release as Release, { namespace, name, spec });
  const existing = await getRelease(cluster.kube, namespace, name);
  const lacked =
    existing && !isFinal(existing) ? await lackedByRelease(session.ports, cluster, withDefaultStatus(existing)) : [];
  if (lacked.length > 0) throw cannotRun(`Release ${name}`, lacked);
  const engine = startEngine({ ...session.ports, log: warningsOnly(session), carries, sinks: undefined });
  const notifier = directNotifier(session, cluster);
  const resendBaton = batonResender(engine);
  const read = async (): Promise<StoredRelease | undefined> => {
    const stored = await getRelease(cluster.kube, namespace, name);
    const waiting = stored && !isFinal(stored) && !stored.status?.claim;
    const all = waiting ? await releasesOf(cluster.kube, namespace, spec.target) : stored ? [stored] : [];
    const carried = all.map(withDefaultStatus).filter(carries);
    await Promise.all(carried.map((release) => resendBaton(cluster, release)));
    if (stored) notifier.flush(stored);
    return stored && checkedRelease(cluster.kube, stored, Date.now());
  };
  try {
    await handleRequest(engine.ports, request);
    const hint = `Release ${name} stays as it is. Run this again to go on, or: baton abort ${name} -n ${namespace}`;
    const release = await follow(terminal, { kind: "Release", name, read, timeout, hint, interval: 250 });
    await notifier.finishTarget(namespace, spec.target);
    return release;
  } finally {
    await stopEngine(session, engine);
  }
}

/** After a signal there may be only seconds left, which a provider that hangs must not use up. */
export function stopEngine({ terminal }: Session, engine: Engine): Promise<void> {
  return engine.stop(terminal.signal.aborted ? 500 : undefined);
}

/** Whether `release` is aborting, and still has something that the wanted Release needs. */
export function blocks(release: Release, wanted: { namespace: string; name: string; spec: Release["spec"] }): boolean {
  const { namespace, name, spec } = wanted;
  if (release.metadata.namespace !== namespace || !isAborting(release)) return false;
  return rivalsOf({ metadata: { namespace, name, uid: "" }, spec }, [release]).length > 0;
}

/** Resends a resource's lost baton, at most every 10 s. The sweep would do that too, but would touch other Releases. */
export function batonResender({ ports }: Engine): (cluster: Cluster, object: Reconciled) => Promise<void> {
  const sent = new Map<string, number>();
  return async (cluster, release) => {
    const { baton } = release.status;
    const key = `${release.metadata.uid}/${baton.seq}`;
    const now = ports.now();
    if (!isBatonLost(baton, now) || now - (sent.get(key) ?? 0) < 10_000) return;
    sent.set(key, now);
    await sendBaton(ports, cluster, release, "now");
  };
}

/** Logs warnings and errors, except on a terminal: they would tear its live view, which shows lasting errors anyway. */
export function warningsOnly({ terminal }: Session): Log {
  let last: unknown;
  return (level, message, fields) => {
    if ((level !== "warn" && level !== "error") || terminal.stderr.isTTY || fields?.reason === last) return;
    last = fields?.reason;
    say(terminal.stderr, `${message}: ${fields?.reason}`);
  };
}
