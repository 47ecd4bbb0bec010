import { objectName } from "../../shared/contract/fields.ts";
import { parse } from "../../shared/contract/parse.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import type { TargetKind, TargetRef } from "../../shared/contract/release-spec.ts";
import { suggest } from "../../shared/contract/suggest.ts";
import { type Campaign, withDefaultCampaignStatus } from "../../shared/core/campaign/campaign.ts";
import type { KubeObject } from "../../shared/core/kubernetes/objects.ts";
import { byAge, withDefaultStatus } from "../../shared/core/model/origin.ts";
import type { Release } from "../../shared/core/model/release.ts";
import { currentRelease } from "../../shared/core/release/commands/addressee.ts";
import { whyUnreadable } from "../../shared/core/release/status/readability.ts";
import { TARGETS } from "../../shared/core/targets/index.ts";
import type { Inspector } from "../../shared/engine/inspect/inspector.ts";
import { EXIT, Stop } from "../exit.ts";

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
  const prefix =
    slash < 0
      ? "release"
      : text
          .slice(0, slash)
          .toLowerCase()
          .replace(/s?(\..*)?$/, "");
  const name = parse(objectName, text.slice(slash + 1), ["NAME"]);
  if (!Object.hasOwn(PREFIXES, prefix)) {
    throw new BadInput(
      `NAME: "${text.slice(0, slash)}" is not a kind that Baton knows; ${suggest(prefix, Object.keys(PREFIXES))}`,
    );
  }
  const kind = PREFIXES[prefix] ?? "Release";
  return kind === "Release" || kind === "Campaign" || kind === "Rollout"
    ? { kind, name }
    : { kind: "Target", name, target: { kind, name } };
}

/** The Release that is named, or the target's current one. Throws BadInput if there is none. */
export async function findRelease(inspector: Inspector, namespace: string, subject: Subject): Promise<Release> {
  if (subject.kind === "Rollout")
    throw new BadInput("Baton only pauses, resumes and aborts Rollouts; see one with: kubectl get rollout");
  if (subject.kind === "Campaign")
    throw new BadInput(`campaign/${subject.name} is a Campaign, and this takes a Release`);
  if (subject.kind === "Target") {
    const all = (await inspector.releases(namespace, subject.target)).sort(byAge);
    // An old Release that cannot be read hides nothing, but the newest may be the current one.
    const current = currentRelease(all.filter((each) => each === all.at(-1) || !whyUnreadable(each)));
    if (current) return withDefaultStatus(readable(current));
    throw new BadInput(`${subject.target.kind} ${namespace}/${subject.name} has no Release`);
  }
  const found = await inspector.release(namespace, subject.name);
  if (found) return withDefaultStatus(readable(found));
  throw notFound("Release", namespace, subject.name, await inspector.releases(namespace));
}

export async function findCampaign(inspector: Inspector, namespace: string, name: string): Promise<Campaign> {
  const found = await inspector.campaign(namespace, name);
  if (found) return withDefaultCampaignStatus(readable(found));
  throw notFound("Campaign", namespace, name, await inspector.campaigns(namespace));
}

function readable<T extends KubeObject>(object: T): T {
  const why = whyUnreadable(object);
  if (why) throw new Stop(EXIT.couldNotAct, why);
  return object;
}

function notFound(kind: string, namespace: string, name: string, others: readonly KubeObject[]): BadInput {
  const names = others.map(({ metadata }) => metadata.name).slice(-20);
  const hint = names.length > 0 ? suggest(name, names) : "check the namespace, or see: baton list -A";
  return new BadInput(`there is no ${kind} ${namespace}/${name}; ${hint}`);
}
