import { ifStatus } from "../../shared/adapters/kube/errors.ts";
import { objectName } from "../../shared/contract/fields.ts";
import { parse } from "../../shared/contract/parse.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import type { TargetKind, TargetRef } from "../../shared/contract/release-spec.ts";
import { suggest } from "../../shared/contract/suggest.ts";
import type { KubeObject } from "../../shared/core/kubernetes/objects.ts";
import { byAge } from "../../shared/core/model/origin.ts";
import type { StoredRelease } from "../../shared/core/model/release.ts";
import { currentRelease } from "../../shared/core/release/commands/addressee.ts";
import { whyUnreadable } from "../../shared/core/release/status/readability.ts";
import { shortRef, TARGETS } from "../../shared/core/targets/index.ts";
import type { Inspector, Listing } from "../../shared/engine/inspect/inspector.ts";
import { EXIT, Stop } from "../exit.ts";
import { type Resource, type ResourceRef, type StoredResource, withDefaults } from "../resource.ts";

/** What a NAME on the command line stands for. */
export type Subject =
  | { readonly kind: "Release"; readonly name: string }
  | { readonly kind: "Campaign"; readonly name: string }
  | { readonly kind: "Rollout"; readonly name: string }
  | { readonly kind: "Target"; readonly name: string; readonly target: TargetRef };

const PREFIXES: Readonly<Record<string, Exclude<Subject["kind"], "Target"> | TargetKind>> = {
  release: "Release",
  campaign: "Campaign",
  rollout: "Rollout",
  ...Object.fromEntries(
    Object.entries(TARGETS).flatMap(([kind, { shortNames }]) => shortNames.map((name) => [name, kind])),
  ),
};

export function parseSubject(text: string): Subject {
  const slash = text.indexOf("/");
  const written = slash < 0 ? "release" : text.slice(0, slash);
  const [word = ""] = written.toLowerCase().split(".");
  const prefix = Object.hasOwn(PREFIXES, word) ? word : word.replace(/s$/, "");
  const name = parse(objectName, text.slice(slash + 1), ["NAME"]);
  if (!Object.hasOwn(PREFIXES, prefix)) {
    throw new BadInput(`NAME: "${written}" is not a kind that Baton knows; ${suggest(prefix, Object.keys(PREFIXES))}`);
  }
  const kind = PREFIXES[prefix] ?? "Release";
  return kind === "Release" || kind === "Campaign" || kind === "Rollout"
    ? { kind, name }
    : { kind: "Target", name, target: { kind, name } };
}

/** The NAME that stands for the subject. */
export function argumentOf(subject: Subject): string {
  if (subject.kind === "Target") return shortRef({ spec: subject });
  return subject.kind === "Release" ? subject.name : `${subject.kind.toLowerCase()}/${subject.name}`;
}

/** The resource that is named, or the target's current Release. Throws BadInput if there is none. */
export async function findResource(inspector: Inspector, namespace: string, subject: Subject): Promise<Resource> {
  if (subject.kind === "Rollout") throw notForRollouts();
  if (subject.kind === "Target") {
    const all = (await inspector.releases(namespace, subject.target)).sort(byAge);
    // An old Release that cannot be read hides nothing, but the newest may be the current one.
    const current = currentRelease(all.filter((each) => each === all.at(-1) || !whyUnreadable(each)));
    if (current) return withDefaults(readable(current));
    throw new BadInput(`${subject.target.kind} ${namespace}/${subject.name} has no Release`);
  }
  const { kind, name } = subject;
  const found = await getResource(inspector, { kind, namespace, name });
  if (found) return withDefaults(readable(found));
  const others = await (kind === "Campaign" ? inspector.campaigns(namespace) : inspector.releases(namespace));
  // Someone who is paged knows the service's name, and not the Release's.
  const ofTarget = kind === "Release" && (others as StoredRelease[]).find(({ spec }) => spec.target.name === name);
  if (ofTarget)
    throw new BadInput(
      `there is no Release ${namespace}/${name}; for that target's current one, write ${shortRef(ofTarget)}`,
    );
  const names = others.map(({ metadata }) => metadata.name).slice(-20);
  const hint = names.length > 0 ? suggest(name, names) : "check the namespace, or see: baton list -A";
  throw new BadInput(`there is no ${kind} ${namespace}/${name}; ${hint}`);
}

export function getResource(inspector: Inspector, ref: ResourceRef): Promise<StoredResource | undefined> {
  return inspector[ref.kind === "Campaign" ? "campaign" : "release"](ref.namespace, ref.name);
}

/** In every namespace without one. Whoever may see only Releases still gets those. */
export async function listResources(inspector: Inspector, namespace: string | undefined): Promise<Listing> {
  const [releases, campaigns] = await Promise.all([
    inspector.releases(namespace),
    inspector.campaigns(namespace).catch(ifStatus(403, [])),
  ]);
  return { releases, campaigns };
}

export function notForRollouts(): BadInput {
  return new BadInput("Baton only pauses, resumes and aborts Rollouts; see one with: kubectl get rollout -A");
}

function readable<T extends KubeObject>(object: T): T {
  const why = whyUnreadable(object);
  if (why) throw new Stop(EXIT.couldNotAct, why);
  return object;
}
