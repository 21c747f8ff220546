// The job as Pulumi's Kubernetes provider offers it: one NodePatch for each node.
import { core } from "@pulumi/kubernetes";

const { labels, annotations, taint, names } = JSON.parse(process.env.JOB);

for (const name of names) {
  new core.v1.NodePatch(name, { metadata: { name, labels, annotations }, spec: { taints: [taint] } });
}
