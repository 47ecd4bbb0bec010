// The commands that a message suggests. Each names its namespace, so that pasting it cannot reach another Release.

interface Named {
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

export interface Suggestion {
  readonly text: string;
  readonly program: string;
  readonly verb: string;
}

const PLACE_FLAG = String.raw` --(?:cluster|context|config|kubeconfig) (?:'[^']*'|[^\s,;)…]*[^\s,;).…])`;
const WITH_SUBJECT = String.raw`(?:baton [a-z]+|kubectl(?: [a-z]+){1,2})(?: [a-z0-9][\w./-]*)?(?: --[\w=-]+)* -n [a-z0-9-]+`;
const SUGGESTION = new RegExp(
  String.raw`\b(?:${WITH_SUBJECT}(?:${PLACE_FLAG}| --[a-z][\w=-]*)*|baton (?:install|doctor|serve|list -A)\b(?:${PLACE_FLAG})*)`,
  "g",
);

/** "baton resume web-v2 -n shop", or "baton resume campaign/spring -n shop". */
export function suggested(verb: string, { kind, metadata }: Named): string {
  return `baton ${verb} ${kind === "Campaign" ? "campaign/" : ""}${metadata.name} -n ${metadata.namespace}`;
}

/** Adds flags to each command in the text that acts on a cluster. */
export function withFlags(text: string, flagsFor: (suggestion: Suggestion) => readonly string[]): string {
  return text.replace(SUGGESTION, (command) => {
    const [program = "", verb = ""] = command.split(" ");
    return [command, ...flagsFor({ text: command, program, verb }).map(shellWord)].join(" ");
  });
}

export function namesCluster({ text }: Suggestion): boolean {
  return / --(cluster|context) /.test(text);
}

/** Names the cluster in each of Baton's commands that names none. kubectl knows clusters by names of its own. */
export function inCluster(text: string, cluster: string): string {
  return withFlags(text, (each) => (each.program === "baton" && !namesCluster(each) ? ["--cluster", cluster] : []));
}

/** The text in pieces, of which those at odd places are commands. */
export function splitAtSuggestions(text: string): string[] {
  return text.split(new RegExp(`(${SUGGESTION.source})`));
}

/** Cuts a text short, but never within a command: half of one would mean another namespace or cluster. */
export function clipMessage(text: string, most: number): string {
  if (text.length <= most) return text;
  const halved = [...text.matchAll(SUGGESTION)].find((match) => match.index + match[0].length >= most - 1);
  return `${text.slice(0, Math.min(most - 1, halved?.index ?? most)).replace(/[\ud800-\udbff]$/, "")}…`;
}

function shellWord(word: string): string {
  return /^[\w@%+=:./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
