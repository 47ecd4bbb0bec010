import { subscribe } from "node:diagnostics_channel";
import type { ClientRequest } from "node:http";
import { MINUTE } from "../../../shared/contract/duration.ts";
import { startWorker } from "../../../shared/hosts/worker/worker.ts";
import { enginePorts } from "./engine-ports.ts";
import { serve } from "./engine-process.ts";

let calls = 0;
subscribe("http.client.request.start", (message) => {
  if ((message as { request: ClientRequest }).request.getHeader("user-agent") === "baton") calls++;
});

const { queueUrl, ports } = await startWorker(await enginePorts(process.argv[2]), { env: {}, sweep: MINUTE });
serve({
  queueUrl: () => queueUrl,
  calls: () => calls,
  readApart() {
    if (ports.leftReads) ports.leftReads.leave = () => {};
  },
});
