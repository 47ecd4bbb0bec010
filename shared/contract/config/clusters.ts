import * as z from "zod";
import { dnsLabel, fields, text } from "../fields.ts";

const eks = fields({
  name: text(100),
  region: text(32).optional().describe("Default: the installation's."),
  roleArn: text(2048)
    .regex(
      /^arn:[a-z-]+:iam::\d{12}:role\/[\w+=,.@/-]+$/,
      "is not a role's ARN; write it like arn:aws:iam::123456789012:role/baton",
    )
    .optional()
    .describe("A role to assume, for a cluster in another account."),
});

export const cluster = fields({
  eks: eks.optional(),
  kubeconfigSecret: text(2048)
    .optional()
    .describe("The name or ARN of a Secrets Manager secret that holds a kubeconfig."),
  context: text(253).optional().describe("A context of the local kubeconfig. Only the command line can use it."),
  inCluster: z.literal(true).optional().describe("The cluster that this pod runs in, as its ServiceAccount."),
  namespaces: z.array(dnsLabel).min(1).optional().describe("The only namespaces that Baton may touch."),
  campaignsFrom: z
    .array(text(320))
    .optional()
    .describe("Whose Campaigns may release here: a home cluster, or CLUSTER/NAMESPACE."),
  default: z.boolean().optional().describe("Takes requests that name no cluster. A sole cluster is the default."),
}).refine((each) => [each.eks, each.kubeconfigSecret, each.context, each.inCluster].filter(Boolean).length === 1, {
  error: "give exactly one of: eks, kubeconfigSecret, context, inCluster",
});

export type ClusterConfig = z.infer<typeof cluster>;
