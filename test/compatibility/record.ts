// Records the fixtures of a released commit: npx tsx test/compatibility/record.ts COMMIT
// It unpacks that commit into a temporary folder, and runs recorder/ there against the commit's own simulator.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RECORDING_FILE } from "./recording.ts";

const ROOT = join(import.meta.dirname, "../..");
const CONFIG = "baton.config.example.yaml";

/** The simulator has no event sink, and without one the engine sends no notify message. */
function addEventSink(tree: string): void {
  const file = join(tree, "test/simulation/engine/instance.ts");
  const source = readFileSync(file, "utf8");
  const anchor = "queues: this.#queues(),";
  if (!source.includes(anchor)) throw new Error(`${file} has no "${anchor}"; adapt addEventSink to that commit`);
  const sinks = 'sinks: { names: ["chat"], wanting: () => ["chat"], deliver: async () => {} },';
  writeFileSync(file, source.replace(anchor, `${anchor} ${sinks}`));
}

function record(revision: string): void {
  const git = (...args: string[]): string => execFileSync("git", args, { cwd: ROOT, encoding: "utf8" }).trim();
  const commit = git("rev-parse", "--verify", `${revision}^{commit}`);
  const fixtures = join(import.meta.dirname, "fixtures", commit.slice(0, 7));
  const tree = mkdtempSync(join(tmpdir(), "baton-released-"));
  try {
    git("archive", "--output", join(tree, "tree.tar"), commit);
    execFileSync("tar", ["-xf", "tree.tar"], { cwd: tree });
    if (process.env.RELEASED_NODE_MODULES) symlinkSync(process.env.RELEASED_NODE_MODULES, join(tree, "node_modules"));
    else execFileSync("npm", ["ci", "--ignore-scripts"], { cwd: tree, stdio: "inherit" });
    cpSync(import.meta.dirname, join(tree, "test/compatibility"), { recursive: true });
    addEventSink(tree);
    const recorder = ["--import", "tsx", "test/compatibility/recorder/main.ts", RECORDING_FILE];
    execFileSync(process.execPath, recorder, { cwd: tree, stdio: "inherit" });
    mkdirSync(fixtures, { recursive: true });
    for (const file of [RECORDING_FILE, CONFIG]) cpSync(join(tree, file), join(fixtures, file));
  } finally {
    rmSync(tree, { recursive: true, force: true });
  }
}

const [revision] = process.argv.slice(2);
if (revision) record(revision);
else {
  console.error("Usage: npx tsx test/compatibility/record.ts COMMIT");
  console.error("Set RELEASED_NODE_MODULES to the absolute path of that commit's node_modules to skip npm ci.");
  process.exitCode = 2;
}
