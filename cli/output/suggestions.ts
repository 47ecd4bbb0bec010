import { namesCluster, type Suggestion, withFlags } from "../../shared/core/model/suggestions.ts";
import type { Session } from "../session.ts";
import type { Stream, Terminal } from "./terminal.ts";

/** The session, with a terminal on which each suggested command reaches the cluster that this command line did. */
export function withPasteableOutput(session: Session): Session {
  const complete = (text: string): string => pasteable(session, text);
  const completing = (stream: Stream): Stream =>
    new Proxy(stream, {
      get(target, key) {
        const value = key === "complete" ? complete : Reflect.get(target, key);
        return typeof value === "function" ? value.bind(target) : value;
      },
    });
  const { stdout, stderr } = session.terminal;
  const terminal: Terminal = { ...session.terminal, stdout: completing(stdout), stderr: completing(stderr) };
  return { ...session, terminal };
}

/** Completes the commands in a text about this cluster. Without one, it is the cluster of the command line. */
export function pasteable({ options, config }: Session, text: string, cluster?: string): string {
  const aimed = cluster === undefined ? options : { ...options, cluster, context: undefined };
  return withFlags(text, (each) => missingFlags({ options: aimed, config }, each));
}

function missingFlags({ options, config }: Pick<Session, "options" | "config">, suggestion: Suggestion): string[] {
  const { text, program } = suggestion;
  const flag = (name: string, value: string | undefined): string[] =>
    value === undefined || text.includes(` --${name} `) ? [] : [`--${name}`, value];
  if (program === "kubectl") {
    const configured = config.clusters?.[options.cluster ?? ""];
    const context = options.context ?? (configured ? configured.context : options.cluster);
    return [...flag("context", options.remote ? undefined : context), ...flag("kubeconfig", options.kubeconfig)];
  }
  return [
    ...(namesCluster(suggestion) ? [] : [...flag("cluster", options.cluster), ...flag("context", options.context)]),
    ...flag("kubeconfig", options.kubeconfig),
    ...flag("config", options.config),
  ];
}
