import { describeObject } from "../../../infra/kubernetes/installed.ts";
import type { KubeClient } from "../../../shared/adapters/kube/client.ts";
import type { Target } from "../../../shared/core/model/observed.ts";
import { TARGETS } from "../../../shared/core/targets/index.ts";
import { ifAllowed } from "../../../shared/engine/observe/live-target.ts";
import type { Stack } from "../../installation.ts";

/** What an uninstall leaves, each with what to do about it. `touched` describes the objects that Baton has dealt with. */
export async function remains(kube: KubeClient, touched: ReadonlySet<string>, stack?: Stack): Promise<string[]> {
  const lists = Object.values(TARGETS).map(async (driver) =>
    (await ifAllowed(driver, kube.list<Target>(driver.kind, { labels: driver.remains.labels }))).flatMap((object) => {
      const advice = driver.remains.advice(object, touched.has(describeObject(object)));
      return advice ? `${describeObject(object)}: ${advice}` : [];
    }),
  );
  const engine = stack ? `The AWS stack ${stack.name}` : "An AWS stack, if there is one";
  return [
    ...(await Promise.all(lists)).flat(),
    `${engine}: take this cluster out of its config, or delete it in CloudFormation`,
  ];
}
