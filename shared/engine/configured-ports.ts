import type { ReadSecret } from "../adapters/aws/secrets.ts";
import { configuredSinks } from "../adapters/sinks/sinks.ts";
import type { Config } from "../contract/config.ts";
import { configuredProviders } from "./observe/providers.ts";
import type { Ports } from "./ports.ts";

/** The ports that follow from the config alone, the same in Lambda and on the command line. */
export function configuredPorts(
  config: Config,
  readSecret: ReadSecret,
  now: () => number,
): Pick<Ports, "providers" | "sinks" | "kubeEvents" | "senders"> {
  return {
    providers: configuredProviders(config, readSecret, now),
    sinks: configuredSinks(config, { readSecret, now }),
    kubeEvents: true,
    senders: config.senders,
  };
}
