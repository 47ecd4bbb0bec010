import { messageOf } from "../../shared/contract/problems.ts";
import { type KubeObject, nameOf } from "../../shared/core/kubernetes/objects.ts";
import { whyUnreadable } from "../../shared/core/release/status/readability.ts";
import { type Resource, type StoredResource, withDefaults } from "../resource.ts";

/** A check parses the whole status, and the dashboard views each object that it has read many times. */
const checked = new WeakMap<StoredResource, string | undefined>();

export function whyUnshowable(object: KubeObject, error: unknown): string {
  return whyUnreadable(object) ?? `${nameOf(object)} cannot be shown (${messageOf(error)})`;
}

/** The view of one Release or Campaign. One that cannot be read or shown gets `instead`, so that the others are still shown. */
export function viewOr<T>(object: StoredResource, view: (object: Resource) => T, instead: (why: string) => T): T {
  try {
    if (!checked.has(object)) checked.set(object, whyUnreadable(object));
    const why = checked.get(object);
    return why ? instead(why) : view(withDefaults(object));
  } catch (error) {
    return instead(whyUnshowable(object, error));
  }
}

/** Like `viewOr`, for a caller that has nothing to say of an object that cannot be shown. */
export function tryView<T>(object: StoredResource, view: (object: Resource) => T): T | undefined {
  return viewOr<T | undefined>(object, view, () => undefined);
}
