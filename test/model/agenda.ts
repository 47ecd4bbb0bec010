import type { KubeObject } from "../sandbox/objects.ts";

export type ControllerName =
  | "deployment"
  | "replicaset"
  | "statefulset"
  | "daemonset"
  | "disruption"
  | "job"
  | "kubelet"
  | "endpointslice"
  | "gateway"
  | "garbage-collector"
  | "namespace";

/** One controller's wish to look at one object. */
export interface Task {
  readonly controller: ControllerName;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly uid: string;
}

interface Entry {
  readonly task: Task;
  readonly dueAt: number;
}

const AT_ONCE = Number.NEGATIVE_INFINITY;

/** The dirty set: each task at most once, in the order in which they arose. */
export class Agenda {
  readonly #entries = new Map<string, Entry>();

  add(controller: ControllerName, { kind, metadata }: KubeObject, dueAt = AT_ONCE): void {
    const { namespace, name, uid } = metadata;
    const key = controller + uid;
    const entry = this.#entries.get(key);
    if (!entry || dueAt < entry.dueAt)
      this.#entries.set(key, { task: { controller, kind, namespace, name, uid }, dueAt });
  }

  remove({ controller, uid }: Task): void {
    this.#entries.delete(controller + uid);
  }

  due(now: number): Task[] {
    const tasks: Task[] = [];
    for (const { task, dueAt } of this.#entries.values()) if (dueAt <= now) tasks.push(task);
    return tasks;
  }

  nextDueAt(now: number): number | undefined {
    let earliest = Number.POSITIVE_INFINITY;
    for (const { dueAt } of this.#entries.values()) earliest = Math.min(earliest, dueAt);
    return this.#entries.size > 0 ? Math.max(now, earliest) : undefined;
  }
}
