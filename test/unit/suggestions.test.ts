import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clipMessage, inCluster, splitAtSuggestions } from "../../shared/core/model/suggestions.ts";

const ROOT = join(import.meta.dirname, "../..");

/** A command, up to the end of its sentence or string. */
const COMMAND =
  /\b(?:baton (?:pause|resume|promote|abort|rollback|status|wait|history|start|init|\$\{[^}]*\})|kubectl (?:rollout \w+|scale|delete|describe|get|logs|label|patch))\b.*?(?=[.;)] |[`"]|$)/g;

/** These name a command or a flag, and are not there to be pasted. */
const MENTIONS = [
  /^cli\/import\//,
  /baton init --help/,
  /baton start -f /,
  /follow an engine's work with: baton wait$/,
  /waits for `baton promote$/,
  /kubectl describe crd /,
  /kubectl label namespace /,
  /kubectl get rollout -A/,
];

test("every command that the source suggests names its namespace", () => {
  const found = ["shared", "infra", "cli"]
    .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((path) => `${top}/${path}`))
    .filter((path) => /\.tsx?$/.test(path))
    .flatMap((path) => {
      const source = readFileSync(join(ROOT, path), "utf8");
      // A variable stands for what it is set to, such as "deploy/NAME -n NAMESPACE".
      const expand = (text: string): string =>
        text.replace(/\$\{(\w+)\}/g, (whole, name) => new RegExp(`const ${name} = (.*)`).exec(source)?.[1] ?? whole);
      return source
        .split("\n")
        .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line))
        .flatMap((line) =>
          [...line.matchAll(COMMAND)].map(({ 0: command, index }) => ({
            where: `${path}: ${line.slice(0, index + command.length).trim()}`,
            command: expand(command),
          })),
        );
    })
    .filter(({ where }) => !MENTIONS.some((mention) => mention.test(where)));
  expect(found.length).toBeGreaterThan(10);
  expect(found.filter(({ command }) => !/ -n /.test(command)).map(({ where }) => where)).toEqual([]);
});

test.for([
  ["Go on with: baton resume v2 -n shop", "Go on with: baton resume v2 -n shop --cluster eu"],
  [
    "With: baton resume 2.1 -n a. Or: baton promote campaign/x -n a",
    "With: baton resume 2.1 -n a --cluster eu. Or: baton promote campaign/x -n a --cluster eu",
  ],
  ["(baton rollback deploy/web -n a --dry-run)", "(baton rollback deploy/web -n a --dry-run --cluster eu)"],
  ["see baton status v2 -n a --cluster us. Then", "see baton status v2 -n a --cluster us. Then"],
  ["kubectl rollout undo deploy/web -n a", "kubectl rollout undo deploy/web -n a"],
  ["run baton install.", "run baton install --cluster eu."],
  ["this baton is for another", "this baton is for another"],
])("%s gains its cluster once", ([text, named]) => {
  expect(inCluster(text, "eu")).toBe(named);
  expect(inCluster(named, "eu")).toBe(named);
});

test("a cluster's name stays one word to the shell", () => {
  expect(inCluster("baton abort v2 -n a", "my $(lab)")).toBe("baton abort v2 -n a --cluster 'my $(lab)'");
});

test("a message is never cut within a command", () => {
  const message = "Paused. Go on with: baton resume v2 -n shop-eu --cluster prod-2. Or wait.";
  for (let most = 1; most <= message.length; most++) {
    const clipped = clipMessage(message, most);
    expect(clipped.length).toBeLessThanOrEqual(most);
    if (clipped.includes("baton"))
      expect(splitAtSuggestions(clipped)[1]).toBe("baton resume v2 -n shop-eu --cluster prod-2");
  }
});
