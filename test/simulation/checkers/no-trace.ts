import { pick, same } from "../../../shared/core/kubernetes/values.ts";
import { FIELD_MANAGER, HOLD_LABEL, isBatonsOwn, markOn, markOwners } from "../../../shared/core/ownership/marks.ts";
import { triggerStateOf } from "../../../shared/core/ownership/trigger-labels.ts";
import { HISTORY_LABEL } from "../../../shared/core/targets/deployment/revision-history.ts";
import { frontedBy } from "../../../shared/core/traffic/stand-in.ts";
import type { Deployment, Service } from "../../model/kinds.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import { STRATEGY_ANNOTATION } from "../in-place/admission.ts";
import { type Change, type Entry, hasFinalizer, isLate, isOver, newVersionOf } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { type Manifest, NAME, versionOf } from "../scenarios/manifests.ts";
import type { Checker, Simulation } from "../simulation.ts";
import { isTriggered } from "./edits-are-held.ts";
import { decidesStable, released } from "./rollouts.ts";
import { PRIMARY_SERVICE } from "./traffic.ts";

export function noTrace(sim: Simulation): Checker {
  /** Releases of which a stalled hop's write has landed. */
  const haunted = new Set<Entry>();
  /** The Release whose promotion stable still shows. */
  const shipper = new Map<App, Entry | undefined>();
  /** The template that the target ran when a claim paused it. */
  const pausedOn = new Map<App, unknown>();

  function follow(change: Change): void {
    const { app, entry, before, after } = change;
    if (entry && isLate(change)) haunted.add(entry);
    if (!decidesStable(change)) return;
    const promotes = entry && before && released(change) === newVersionOf(entry);
    if (promotes && newVersionOf(entry) !== versionOf(entry.release.status?.templates?.stable)) shipper.set(app, entry);
    // Exception: an outside edit during the promotion takes the template over, even if it only restarts the pods.
    else if (versionOf(before) !== versionOf(after) || !same(templateOn(before), templateOn(after)))
      shipper.delete(app);
  }

  function leftOnLettingGo({ app, entry, by, before, after }: Change): string | undefined {
    // Exception: what a stalled hop marks or makes after the clean-up has passed is left to the sweep.
    if (!by || !entry || !hasFinalizer(before) || hasFinalizer(after) || haunted.has(entry)) return undefined;
    const left = app.objects.find((object) => markOn(object, entry.release.metadata.uid) && !isGoing(object));
    return left && `Release ${entry.release.metadata.name} let go with its mark on ${left.kind} ${left.metadata.name}`;
  }

  function shipped(app: App): string | undefined {
    const entry = shipper.get(app);
    // Exception: a Release that is deleted by force cannot undo a promotion, and its marks do not say how.
    if (!entry || entry.orphaned || entry.release.status?.ending?.phase === "Succeeded") return undefined;
    return `Release ${entry.release.metadata.name} did not succeed, yet stable is left on ${newVersionOf(entry)}`;
  }

  function leftPaused({ app, by, entry, object, before, after }: Change): string | undefined {
    if (!app.isTarget(object)) return undefined;
    const template = pausedOn.get(app);
    const returned = object.metadata.labels?.[HOLD_LABEL] === "returned";
    // A hand-back marks the target anew if its marks were wiped, and the pause that it gives back is the owner's.
    if (!isMarked(before) && isMarked(after) && !isPaused(before) && !returned)
      pausedOn.set(app, entry?.release.status?.templates?.stable);
    // Exception: a template that is put back only after the hand-back finds the pause left for the one before it.
    const putBackLate = !by && !same(templateOn(before), templateOn(after)) && returned;
    if (!isMarked(after) || !isPaused(after) || putBackLate) pausedOn.delete(app);
    // Exception: it stays paused if it has been given a template that has not passed.
    // Exception: a trigger may keep it paused.
    const stranded =
      by && !triggerStateOf(object).mode && !isMarked(after) && isPaused(after) && same(templateOn(after), template);
    return stranded ? "the target was handed back paused" : undefined;
  }

  return {
    guarantee: "6 no trace",
    afterWrite(change) {
      if (change.object.kind === "Release") return leftOnLettingGo(change);
      follow(change);
      return leftPaused(change);
    },
    atEnd(app) {
      if (!sim.ledger.entries.every((entry) => entry.app !== app || isOver(entry))) return undefined;
      const traces = [...app.objects.map((object) => traceOn(app, object)), strayPod(app), finalizerLeft(app)];
      return traces.find(Boolean) ?? shipped(app);
    },
  };
}

function templateOn(object: KubeObject | undefined): unknown {
  return (object as Deployment | undefined)?.spec.template;
}

function isPaused(object: KubeObject | undefined): boolean {
  return (object as Deployment | undefined)?.spec.paused ?? false;
}

function isMarked(object: KubeObject | undefined): boolean {
  return object !== undefined && markOwners(object).length > 0;
}

function isGoing({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

function traceOn(app: App, object: KubeObject): string | undefined {
  const { kind, metadata } = object;
  const name = `${kind} ${metadata.name}`;
  if (isBatonsOwn(object)) return `${name} is left`;
  // Exception: a trigger keeps its target and its Services armed.
  if (isTriggered(app) && app.isTarget(object) && !isMarked(object)) return undefined;
  if (isTriggered(app) && frontedBy(object) && !isMarked(object)) return undefined;
  // Exception: a Service target's primary stays, as does the route to it.
  const keys = Object.keys({ ...metadata.labels, ...metadata.annotations });
  // Exception: a target that stays paused on a template that has not passed keeps stable's ReplicaSet.
  // Whether an updateStrategy may stay borrowed is for the checkers of in-place runs.
  const kept = ["baton.dev/primary-of", STRATEGY_ANNOTATION, wasLeftHolding(app) && HISTORY_LABEL];
  const mark = keys.find((key) => key.includes("baton.dev/") && !kept.includes(key));
  if (mark) return `${name} still bears ${mark}`;
  if (metadata.name === PRIMARY_SERVICE) return undefined;
  // Exception: whoever wiped the marks took away the means of finding the object again.
  const managed = metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER);
  if (managed && !app.meddledSince(0, "marks")) return `${name} still lists Baton in its managedFields`;
  const manifest = app.manifests.get(`${kind}/${metadata.name}`);
  const [found, wanted] = [object, manifest].map((each) => each && essence(app, each));
  return !manifest || same(found, wanted)
    ? undefined
    : `${name} is ${JSON.stringify(found)}, not ${JSON.stringify(wanted)}`;
}

/** What the user wrote, less what a successful Release is meant to change. */
function essence(app: App, object: Manifest): unknown {
  const { labels, annotations } = object.metadata;
  if (object.kind === "Service") {
    return { labels, annotations, selector: pick((object as Service).spec.selector, (key) => key !== "version") };
  }
  const text = JSON.stringify({ labels, annotations, spec: object.spec });
  if (app.shape.kind !== "Service") return JSON.parse(text);
  // An action that is moved to the primary is written anew, without its white space.
  return JSON.parse(text.replaceAll(PRIMARY_SERVICE, NAME).replace(/\\n| /g, ""));
}

/** Nothing looks at a target that has no trigger once its Release has ended, so its owner may have unpaused it since. */
function wasLeftHolding(app: App): boolean {
  return isPaused(app.target) || app.meddledSince(0, "template");
}

function strayPod(app: App): string | undefined {
  // Exception: `keepCanary` hands one pod to its Release.
  const stray = [...app.list("Pod"), ...app.list("ReplicaSet")].find(
    (each) => each.metadata.ownerReferences?.[0]?.name.includes("-canary-") || isMarked(each),
  );
  return stray && `${stray.kind} ${stray.metadata.name} is left`;
}

function finalizerLeft(app: App): string | undefined {
  const held = app.releases.find(hasFinalizer);
  return held && `the finished Release ${held.metadata.name} still has its finalizer`;
}
