import { readInstallation } from "../shared/hosts/lambda/installation.ts";
import { meteredSweep } from "../shared/hosts/lambda/metered-sweep.ts";
import { lambdaPorts } from "../shared/hosts/lambda/ports.ts";

const installation = readInstallation();

export const handler = meteredSweep(lambdaPorts(installation), installation);
