import { readInstallation } from "../shared/hosts/lambda/installation.ts";
import { replayHandler } from "../shared/hosts/lambda/replay.ts";

export const handler = replayHandler(readInstallation());
