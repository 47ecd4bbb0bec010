// Heavy: import it lazily.
import { DescribeClusterCommand, EKSClient } from "@aws-sdk/client-eks";
import { messageOf } from "../../contract/problems.ts";
import { type AwsAccess, sdkSettings } from "./access.ts";

export async function describeCluster(name: string, aws: AwsAccess): Promise<{ server: string; ca: Buffer }> {
  const client = new EKSClient({ ...sdkSettings(), ...aws });
  try {
    const { cluster } = await client.send(new DescribeClusterCommand({ name }));
    const ca = cluster?.certificateAuthority?.data;
    if (!cluster?.endpoint || !ca) throw new Error(`it is ${cluster?.status} and has no endpoint yet`);
    return { server: cluster.endpoint, ca: Buffer.from(ca, "base64") };
  } catch (error) {
    throw new Error(`could not describe the EKS cluster ${name}: ${messageOf(error)}`);
  } finally {
    client.destroy();
  }
}
