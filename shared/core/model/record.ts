// What a Release or Campaign notes about itself in an annotation. A backup keeps that, and drops the uid and the status.

import { tryParseJson } from "../../contract/json.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Ending } from "../../contract/release-status.ts";
import { type KubeObject, withMetadata } from "../kubernetes/objects.ts";
import { digest } from "../kubernetes/values.ts";
import { targetKind } from "./release.ts";

const RECORD_ANNOTATION = "baton.dev/record";

export interface Requested extends KubeObject {
  readonly spec: object;
}

export interface OwnRecord {
  /** The fingerprint of the request that the rest is about. */
  readonly of: string;
  /** Missing until an engine has seen the object. */
  readonly uid?: string;
  /** Missing while it is in flight. */
  readonly phase?: Ending["phase"];
  /** A digest of the version that it shipped. */
  readonly shipped?: string;
  readonly repeat?: boolean;
}

/** The same for every copy of one request: its name and its spec as written, paused or not. */
export function fingerprint({ metadata, spec }: Requested): string {
  const { target } = spec as Partial<ReleaseSpec>;
  const aimed = target && { ...target, kind: targetKind({ target }) };
  return digest([metadata.name, { ...spec, paused: undefined, target: aimed }], 12);
}

/** Whichever request it is about: a manifest that was copied from another Release has that one's. */
export function recordOn({ metadata }: KubeObject): OwnRecord | undefined {
  return (tryParseJson(metadata.annotations?.[RECORD_ANNOTATION] ?? "") ?? undefined) as OwnRecord | undefined;
}

export function withRecord<T extends KubeObject>(object: T, record: OwnRecord): T {
  const text = JSON.stringify(record);
  const { annotations } = object.metadata;
  if (annotations?.[RECORD_ANNOTATION] === text) return object;
  return withMetadata(object, { annotations: { ...annotations, [RECORD_ANNOTATION]: text } });
}
