import type { Sub } from "./names.ts";

export interface Statement {
  readonly Effect: "Allow" | "Deny";
  readonly Principal?: object | "*";
  readonly Action: readonly string[];
  readonly Resource?: readonly (Sub | string)[];
  readonly Condition?: object;
}

/** Nothing where there are no actions or no resources, since IAM refuses such a statement. */
export function allow(Action: readonly string[], Resource: readonly (Sub | string)[], Condition?: object): Statement[] {
  return Action.length > 0 && Resource.length > 0 ? [{ Effect: "Allow", Action, Resource, Condition }] : [];
}

export function policy(Statement: readonly Statement[]): object {
  return { Version: "2012-10-17", Statement };
}

/** As IAM counts them. An account's id has twelve digits, and most partitions' names are shorter. */
export function charactersOf(policies: unknown): number {
  return JSON.stringify(policies, (_, value) => value?.["Fn::Sub"]?.replace(/\$\{.*?\}/g, "0".repeat(12)) ?? value)
    .length;
}

const MAX_MANAGED_CHARACTERS = 6144;

/** The same rights, in as many parts as it takes for each to fit a managed policy. */
export function inManagedParts(statements: readonly Statement[]): Statement[][] {
  const parts: Statement[][] = [];
  let room = 0;
  for (const statement of statements) {
    const frame = charactersOf({ ...statement, Resource: [] }) + 1;
    let resources: (Sub | string)[] | undefined;
    for (const resource of statement.Resource ?? []) {
      const size = charactersOf(resource) + 1;
      if (room < size + (resources ? 0 : frame)) {
        parts.push([]);
        room = MAX_MANAGED_CHARACTERS - charactersOf(policy([]));
        resources = undefined;
      }
      if (!resources) {
        resources = [];
        parts.at(-1)?.push({ ...statement, Resource: resources });
        room -= frame;
      }
      resources.push(resource);
      room -= size;
    }
  }
  return parts;
}
