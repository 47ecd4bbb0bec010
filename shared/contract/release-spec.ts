import * as z from "zod";
import { SECOND } from "./duration.ts";
import {
  annotations,
  choice,
  dnsLabel,
  duration,
  fields,
  flag,
  labels,
  objectName,
  oneOf,
  opaque,
  percent,
  text,
} from "./fields.ts";
import { replicas, type Strategy, strategy } from "./strategy.ts";
import { windows } from "./windows.ts";

export const target = fields({
  kind: choice(["Deployment", "StatefulSet", "DaemonSet", "Service"]).optional().describe("Default: Deployment."),
  name: objectName,
});

const change = fields({
  images: z
    .record(z.string(), text(1024).regex(/^\S+$/, "an image has no spaces in it"))
    .optional()
    .describe("Container name: image."),
  patch: opaque.optional().describe("A strategic merge patch on the pod template, or on a Service target."),
}).refine(({ images, patch }) => Object.keys({ ...images, ...patch }).length > 0, {
  error: "is empty; give images or patch, or leave change out to release what the target already holds",
});

const route = fields({ name: objectName, namespace: dnsLabel.optional().describe("Default: the Release's.") });

const router = oneOf({
  httpRoute: route,
  grpcRoute: route,
  albIngress: fields({ name: objectName }),
  istioVirtualService: route.extend({
    destinationRule: objectName.optional().describe("Splits by the subsets of this one, in the Release's namespace."),
  }),
  nginxIngress: fields({ name: objectName }),
});

export const MAX_ROUTERS = 8;

const stickiness = fields({
  cookie: text(64).regex(/^[A-Za-z0-9][\w-]*$/, "use letters, digits, _ and - only"),
  maxAge: duration(SECOND).optional().describe("How long a user keeps a side. Default: 24h."),
});

/** Everything in a Release but what it changes. */
export const releaseSettings = {
  service: dnsLabel.optional().describe("Default: the one Service that selects the pods, if any."),
  alsoPin: z.array(dnsLabel).max(16).optional().describe("More Services to keep on the same pods as service."),
  router: router.optional().describe("Splits traffic exactly. Without one, a weight is a pod count."),
  routers: z
    .array(router)
    .min(1, "is empty; give a route, or remove it")
    .max(MAX_ROUTERS, `has more than ${MAX_ROUTERS} routes; merge some`)
    .optional()
    .describe("Several routes, which are shifted together. In place of router."),
  stickiness: stickiness.optional().describe("Keeps each user on the version that they met first. Needs a router."),
  canaryMetadata: fields({
    labels: labels.optional(),
    annotations: annotations.optional(),
  })
    .optional()
    .describe("Put on canary pods only."),
  minCanaryReplicas: replicas.optional().describe("The least pods in a canary that is in use."),
  readinessTolerance: percent.optional().describe("Percent of pods, rounded down, that may be unready. Default: 10."),
  progressDeadline: duration(SECOND).optional().describe("The longest wait for pods or a route. Default: 10m."),
  drain: duration().optional().describe("Between taking traffic off the canary and removing it. Default: 30s."),
  maxGap: duration(SECOND).optional().describe("A longer time unobserved pauses the Release. Default: 10m."),
  onConflict: choice(["supersede", "queue", "reject"])
    .optional()
    .describe("What to do when another Release has the target. Default: supersede."),
  keepCanary: flag.optional().describe("An abort leaves one canary pod, out of traffic, until the Release is deleted."),
  allowOverlap: flag.optional().describe("Lets two versions of a Recreate Deployment run at once."),
  promotion: choice(["handOver", "rolling"])
    .optional()
    .describe(
      "handOver gives the target the canary's pods; rolling starts new ones. Default: handOver where it can work.",
    ),
  holdBeforePromotion: flag
    .optional()
    .describe("Waits for a PROMOTE once all steps have passed, even after a full one."),
  windows: windows.optional().describe("Outside them nothing starts and exposure does not grow."),
  strategy: strategy.optional().describe("Required, unless the target's ReleasePolicy has one."),
};

export const releaseSpec = fields({
  target,
  change: change.optional().describe("Without it, the target already holds the change."),
  paused: flag.optional().describe("Holds the Release at its current step. The only field that may change."),
  ...releaseSettings,
});

export type ReleaseSpec = z.infer<typeof releaseSpec> & {
  /** The strategy with its templates and presets written out. Nobody may give it: it comes from `status.resolution`. */
  readonly resolvedStrategy?: Strategy;
};
export type TargetRef = z.infer<typeof target>;
export type TargetKind = NonNullable<TargetRef["kind"]>;
export type RouterName = keyof z.infer<typeof router>;
