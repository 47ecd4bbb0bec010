#!/usr/bin/env node
import { baton } from "./program.ts";
import { useProxies } from "./proxy.ts";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

await useProxies(process.env);

const interrupted = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());

const { env, stdout, stderr } = process;
// A reader that closes the pipe early, as `head` does, is no error.
stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

process.exitCode = await baton(process.argv.slice(2), { env, stdout, stderr, signal: interrupted.signal });
// A call that still hangs must not keep a finished command alive.
stdout.write("", () => stderr.write("", () => process.exit()));
