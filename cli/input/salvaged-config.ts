import { cluster } from "../../shared/contract/config/clusters.ts";
import { type Config, config } from "../../shared/contract/config.ts";
import { isTypoOf } from "../../shared/contract/lenient.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import { loadConfig } from "./config-file.ts";
import { readDocuments } from "./documents.ts";

/** As much of a config as steering and reading Releases need. */
export interface SalvagedConfig {
  readonly config: Config;
  readonly problem?: BadInput;
  /** Whether `config` has every cluster of the file. */
  readonly complete: boolean;
  /** Whether the broken part may define this cluster or, without a name, say which is the default. */
  readonly hides: (cluster: string | undefined) => boolean;
}

const NOT_ABOUT_CLUSTERS = ["providers", "hooks", "events", "senders"];

/** The whole config if it is sound, and else only its sound clusters and its senders. */
export async function salvageConfig(named: string): Promise<SalvagedConfig> {
  try {
    return { config: await loadConfig(named), complete: true, hides: () => false };
  } catch (problem) {
    if (!(problem instanceof BadInput)) throw problem;
    const file = named || "baton.config.yaml";
    const [first, second] = await readDocuments(file).catch(() => []);
    return { ...salvage(second ? undefined : first?.value), problem };
  }
}

function salvage(value: unknown): SalvagedConfig {
  const sections = mapping(value);
  const rules = config.shape.senders.safeParse(sections?.senders);
  // An empty list refuses every sender.
  const senders = sections && rules.success ? rules.data : [];
  const entries = sections && (mayMisplaceClusters(sections) ? undefined : mapping(sections.clusters ?? {}));
  if (!entries) return { config: { senders }, complete: false, hides: () => true };
  const parsed = Object.entries(entries).map(([name, each]) => ({ name, settings: cluster.safeParse(each).data }));
  const sound = parsed.flatMap(({ name, settings }) => (settings ? [[name, settings] as const] : []));
  const broken = parsed.filter(({ settings }) => !settings).map(({ name }) => name);
  const clusters = sections.clusters === undefined ? undefined : Object.fromEntries(sound);
  const marked = sound.some(([, settings]) => settings.default);
  return {
    config: { clusters, senders },
    complete: broken.length === 0,
    hides: (name) => (name === undefined ? broken.length > 0 && !marked : broken.includes(name)),
  };
}

/** Whether `clusters` may be there under a misspelt key, or indented into another section. */
function mayMisplaceClusters(sections: Record<string, unknown>): boolean {
  return Object.entries(sections).some(([key, content]) => {
    if (key === "clusters") return false;
    if (NOT_ABOUT_CLUSTERS.some((known) => isTypoOf(key, known))) return /"clusters":/.test(JSON.stringify(content));
    return (
      isTypoOf(key, "clusters") ||
      /"(context|eks|kubeconfigSecret|inCluster)":/.test(JSON.stringify({ [key]: content }))
    );
  });
}

function mapping(value: unknown): Record<string, unknown> | undefined {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : undefined;
}
