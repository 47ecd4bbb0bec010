import { existsSync } from "node:fs";
import { type Config, config } from "../../shared/contract/config.ts";
import { parse } from "../../shared/contract/parse.ts";
import { BadInput } from "../../shared/contract/problems.ts";
import { documentsOf, readText, within } from "./documents.ts";
import { CONFIG_SCHEMA } from "./yaml-schemas.ts";
import { parseYaml } from "./yaml-tree.ts";

const DEFAULT_FILE = "baton.config.yaml";

/** The file that is named, or `BATON_CONFIG`, or `baton.config.yaml` here. With none of them the config is empty. */
export async function loadConfig(named: string | undefined = process.env.BATON_CONFIG): Promise<Config> {
  if (!named && !existsSync(DEFAULT_FILE)) return {};
  const file = named || DEFAULT_FILE;
  const [input, second] = documentsOf(parseYaml(await readText(file), file, { schema: CONFIG_SCHEMA }), file);
  if (second) throw new BadInput(`${file}: a config is one document; remove the others`);
  return input ? within(input, () => parse(config, input.value)) : {};
}
