import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { loadConfig } from "../../../cli/input/config-file.ts";
import { readFiles } from "../../../cli/input/documents.ts";
import { ownDocuments, startRequestOf } from "../../../cli/input/release-file.ts";
import type { Session } from "../../../cli/session.ts";
import { scratchFile } from "../../fixtures/cli.ts";
import { canary, deployment, releaseDocument } from "../../fixtures/workloads.ts";
import { refusal } from "./outcome.ts";

const PAUSE = { pause: { duration: 90 } };
const DOCUMENT = releaseDocument("web-v2", canary([{ setWeight: 20 }, { ...PAUSE }, { ...PAUSE }]));
const CLEAN = stringify(DOCUMENT, { aliasDuplicateObjects: false });

const STORED = {
  ...DOCUMENT,
  metadata: {
    name: "web-v2",
    namespace: "shop",
    annotations: { "kubectl.kubernetes.io/last-applied-configuration": "{}" },
    creationTimestamp: "2026-12-25T10:00:00Z",
    deletionTimestamp: "2026-12-25T11:00:00Z",
    deletionGracePeriodSeconds: 0,
    finalizers: ["baton.dev/release"],
    generation: 1,
    ownerReferences: [],
    resourceVersion: "7",
    uid: "1f0c",
  },
  status: { phase: "Aborting" },
};

const listOf = (...items: object[]) => stringify({ apiVersion: "v1", kind: "List", items, metadata: {} });
const utf16 = (text: string) => Buffer.from(text, "utf16le");

async function read(content: string | Buffer) {
  const session = { terminal: { stderr: new PassThrough() }, options: {}, namespace: "shop" } as unknown as Session;
  const [source] = ownDocuments(session, await readFiles([scratchFile("release.yaml", content)]));
  return startRequestOf(session, source);
}

describe("a Release file", () => {
  test.each([
    ["nothing odd", CLEAN],
    ["a BOM", `\uFEFF${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["UTF-16 from PowerShell", utf16(`\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`)],
    ["old Mac line ends", CLEAN.replaceAll("\n", "\r")],
    ["big-endian UTF-16", utf16(`\uFEFF${CLEAN}`).swap16()],
    ["comments", `# für später\n${CLEAN.replaceAll("\n", " # why\n")}`],
    ["anchors", stringify(DOCUMENT)],
    ["a merge key", CLEAN.replace("drain: 0", "<<: {drain: 0}")],
    ["other and empty documents", `---\n${stringify(deployment())}---\n# none\n---\n${CLEAN}---\n`],
    ["JSON", JSON.stringify(DOCUMENT, null, "\t")],
    ["quoted numbers", CLEAN.replace(/: (\d+)$/gm, ': "$1"')],
    ["20%", CLEAN.replace("setWeight: 20", "setWeight: 20%")],
    ["what kubectl get adds", stringify(STORED)],
    ["the List that kubectl get makes", listOf(deployment(), STORED)],
  ])("with %s gives the same request", async (_, content) => {
    expect(await read(content)).toEqual({ action: "START", namespace: "shop", name: "web-v2", spec: DOCUMENT.spec });
  });

  const levels = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);

  test.each([
    ["nothing", "# soon\n", /holds no Release/],
    ["a misspelt field", CLEAN.replace("drain", "drian"), /:11: spec.drian: unknown field; did you mean "drain"/],
    ["a mistake within a List", listOf(DOCUMENT).replace("drain", "drian"), /:14: spec.drian: unknown/],
    ["a mistake in the later of two values", `${CLEAN}kind: Relase\n`, /:20: kind: /],
    ["a tab for indentation", CLEAN.replace("  name", "\tname"), /:4: not valid YAML.*tab characters/],
    ["a value that a template left empty", CLEAN.replace("drain: 0", "router:"), /:11: spec.router: has no value/],
    ["an infinite number", CLEAN.replace("20", ".inf"), /:15: this number is not finite/],
    ["a number that would be rounded", CLEAN.replace("20", "9007199254740993"), /:15: .*setWeight: has more digits/],
    ["yes for a name", CLEAN.replace("web-v2", "yes"), /:4: metadata.name: expected text \(put it in quotes\)/],
    ["a mapping for apiVersion", CLEAN.replace("baton.dev/v1", "{toString: 1}"), /:1: apiVersion: /],
    ["a Markdown fence", `\`\`\`yaml\n${CLEAN}\`\`\``, /:1: not valid YAML at "```"/],
    ["a no-break space", CLEAN.replace("kind: ", "kind:\u00a0"), /:3: not valid YAML/],
    ["Latin-1", Buffer.from(`# für\n${CLEAN}`, "latin1"), /save it as UTF-8/],
    ["over 256 KiB", CLEAN.replace("images:", `patch: {a: ${"x".repeat(262_144)}}\n    images:`), /than 256 KiB/],
    [
      "101 steps",
      stringify(releaseDocument("a", canary(Array.from({ length: 101 }, () => ({ pause: {} }))))),
      /100 steps/,
    ],
    ["aliases that multiply", ["a0: &a0 [x]", ...levels].join("\n"), /:7: .*once its aliases are written out/],
    ["an alias within itself", `${CLEAN}status: &loop [*loop, *loop]`, /:20: .*once its aliases are written out/],
    ["a merge of itself", `${CLEAN}status: &loop {<<: *loop}`, /:20: .*once its aliases are written out/],
    ["deep nesting", `${CLEAN}status: ${"[".repeat(41)}${"]".repeat(41)}`, /more than 40 levels/],
    ["extreme nesting", `${CLEAN}status: ${"[".repeat(2_000_000)}`, /:20: .*nesting exceeded/],
    ["extreme nesting of blocks", `${"- ".repeat(2_000_000)}x`, /:1: .*nesting exceeded/],
  ])("with %s is refused by its cause", async (_, content, cause) => {
    expect(await refusal(() => read(content))).toMatch(cause);
  });
});

describe("a config", () => {
  const TOKEN = "xoxb-7351-pasted";
  const prometheus = (more: object) => ({ providers: { prom: { prometheus: { url: "https://p.example", ...more } } } });

  test.each(["no", "on", "y", "0b1", "1_000", "1:30", "2026-12-25"])(
    "reads %s as text, unlike a manifest",
    async (name) => {
      const file = scratchFile("baton.config.yaml", `clusters:\n  ${name}:\n    context: ${name}\n`);
      expect(await loadConfig(file)).toEqual({ clusters: { [name]: { context: name } } });
    },
  );

  test("reads 010 as ten, and lets a key win over a merge after it", async () => {
    const text = "clusters:\n  a: &a {context: a}\n  010: {context: b, <<: *a}\n";
    expect(await loadConfig(scratchFile("baton.config.yaml", text))).toEqual({
      clusters: { a: { context: "a" }, 10: { context: "b" } },
    });
  });

  test.each([
    ["a key twice", "hooks: {}\nhooks: {}\n", /:2: not valid YAML.*duplicated/],
    ["a syntax error beside a token", `hooks:\n  ci: ${TOKEN}: x\n`, /:2: not valid YAML(?!.*7351)/s],
  ])("with %s is refused", async (_, text, cause) => {
    expect(await refusal(() => loadConfig(scratchFile("baton.config.yaml", text)))).toMatch(cause);
  });

  test.each([
    ...[TOKEN, 7351, [TOKEN], { [TOKEN]: null }, { env: TOKEN }, { env: 7351 }, { secretsManager: TOKEN }].map(
      (signingSecret) => ({ hooks: { ci: { url: "https://ci.example", signingSecret } } }),
    ),
    { hooks: { ci: `https://ci.example/${TOKEN}` } },
    { events: { chat: { slack: `https://chat.example/${TOKEN}` } } },
    prometheus({ auth: TOKEN }),
    prometheus({ headers: [`Authorization: Bearer ${TOKEN}`] }),
    prometheus({ url: { token: TOKEN } }),
  ])("is refused without quoting the token in %j", async (content) => {
    const message = await refusal(() => loadConfig(scratchFile("baton.config.yaml", content)));
    const [, problem] = message.split("baton.config.yaml:");
    expect(problem).toMatch(/^\d+: (hooks|events|providers)\./);
    expect(problem).not.toContain("7351");
  });
});
